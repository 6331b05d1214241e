"""Runs the commands and the code that the README and docs/ show. See docs/extending.md."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pages import Block, blocks, broken_links, commands, first_missing

ROOT = Path(__file__).resolve().parents[2]
DATA_LANGUAGES = {"", "text", "csv", "json"}
PRELUDE = "#include <bellwether/bellwether.hpp>\n#include <iostream>\nnamespace bw = bellwether;\n"
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


class Fault(Exception):
    pass


class Reader:
    """Follows one page from top to bottom, in a folder that looks like a built clone."""

    def __init__(self, page: Path, folder: Path, options: argparse.Namespace):
        self.page, self.folder, self.options = page, folder, options
        self.fragments = ""
        self.script = ""
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").mkdir()
        (folder / "build/release").symlink_to(options.build)
        self.environment = os.environ | OPEN_MPI
        self.environment |= {
            "HOME": str(folder),
            "PATH": f"{options.build}/bin:{os.environ['PATH']}",
            "PYTHONPATH": f"{options.build}/python",
        }
        if options.python:
            self.environment["PATH"] += f":{options.python.parent}"

    def run(self, command: str, shown: str = "") -> None:
        if "mpirun" in command and not self.options.mpi:
            return
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        output = done.stdout + done.stderr
        verdict = done.returncode in (1, 3) and command.startswith("bellwether") and not done.stderr
        refusal = done.returncode == 2 and shown.startswith("error:")
        if done.returncode != 0 and not verdict and not refusal:
            raise Fault(f"{command}\nended with the code {done.returncode}:\n{output}")
        if missing := first_missing(shown, output):
            raise Fault(f"{command}\ndid not print\n{missing}\nbut\n{output}")

    def run_cpp(self, source: str) -> None:
        (self.folder / "page.cpp").write_text(source)
        library = self.options.build / "lib"
        flags = ["-std=c++20", "-Wall", "-Wno-unused", "-Werror", f"-I{ROOT}/include"]
        flags += ["page.cpp", "-o", "page", f"-L{library}", f"-Wl,-rpath,{library}", "-lbellwether"]
        self.run(shlex.join([*self.options.compiler, *flags]) + " && ./page")

    def take(self, block: Block) -> None:
        located = f'#line {block.line} "{self.page}"\n{block.text}'
        if block.mark == "file":
            (self.folder / block.argument).write_text(block.text)
        elif block.mark == "from":
            shown = re.sub(r"  +# .*", "", block.text)
            source = re.sub(r"  +# .*", "", (ROOT / block.argument).read_text())
            if missing := first_missing(shown, source):
                raise Fault(f"{block.argument} does not have, in this order,\n{missing}")
        elif block.mark or block.language in DATA_LANGUAGES:
            pass
        elif block.language == "console":
            for command, shown in commands(block.text):
                self.run(command, shown)
        elif block.language == "sh":
            self.run(block.text)
        elif block.language == "cpp" and "int main(" in block.text:
            self.run_cpp(located)
        elif block.language == "cpp":
            self.fragments += located
        elif block.language == "python":
            # Padded, so that a traceback has the page's line numbers.
            self.script += "\n" * (block.line - 1 - self.script.count("\n")) + block.text
        else:
            raise Fault(f"nothing checks a {block.language} block. Mark it.")

    def finish(self) -> None:
        if self.fragments:
            self.run_cpp(f"{PRELUDE}int main() {{\n{self.fragments}}}\n")
        if self.script and self.options.python:
            (self.folder / "page.py").write_text(self.script)
            self.run(shlex.join([str(self.options.python), "-B", "page.py"]))


def faults(page: Path, options: argparse.Namespace) -> list[str]:
    found = [f"{page}: the link to {link} is broken." for link in broken_links(page)]
    with tempfile.TemporaryDirectory() as folder:
        reader = Reader(page, Path(folder), options)
        place = str(page)
        try:
            for block in blocks(page):
                place = f"{page}:{block.line}"
                reader.take(block)
            place = str(page)
            reader.finish()
        except Fault as fault:
            found.append(f"{place}: {fault}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--compiler", nargs=argparse.REMAINDER, required=True)
    parser.add_argument("--python", type=Path, help="without it, Python blocks are not run")
    parser.add_argument("--mpi", action="store_true", help="without it, mpirun is not run")
    options = parser.parse_args()
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob(os.getenv("PAGE", "*") + ".md"))]
    with ThreadPoolExecutor(2) as pool:
        found = [fault for page in pool.map(lambda p: faults(p, options), pages) for fault in page]
    print("\n\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
