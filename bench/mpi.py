"""Measures bellwether-mpi: its speed-up beside PETSc's, its memory, and the bytes that it sends.

./dev build --mpi, build the target `bench`, then: python3 bench/mpi.py speed memory traffic
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import PROGRAMS, records_of

TOOL = str(PROGRAMS / "bellwether-mpi")
# Runs the rest of its command line, and saves that program's peak memory in a folder.
WATCH = """import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)[2]
open(f"{sys.argv[1]}/{os.getpid()}", "w").write(str(1024 * usage.ru_maxrss))"""


def mpirun(ranks: int) -> list[str]:
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    settings = ["--oversubscribe", "--use-hwthread-cpus", "-x", "OMP_NUM_THREADS=1"]
    return ["mpirun", *as_root, *settings, "-n", str(ranks)]


def output_of(*command: str) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout


def sweeping(problem: str, sweeps: int) -> list[str]:
    return [TOOL, "iterate", *problem.split(), "--gamma=0.99", "--tol=0", f"--sweeps={sweeps}"]


def speed(example: str, sweeps: int, runs: int) -> None:
    ours: dict[int, list[float]] = {1: [], 2: []}
    theirs: dict[int, list[float]] = {1: [], 2: []}
    with tempfile.TemporaryDirectory() as folder:
        saving = ("--runs", 1, "--sweeps", 1, "--save", folder, "--jobs", "sweep")
        records_of(PROGRAMS / "bench_jobs", example, *saving)
        for ranks in [1, 2] * runs:
            report = output_of(*mpirun(ranks), *sweeping(f"--example {example}", sweeps), "--json")
            ours[ranks].append(json.loads(report)["seconds"]["compute"])
            peer = records_of(*mpirun(ranks), PROGRAMS / "bench_petsc", folder, 1, sweeps, "sweep")
            theirs[ranks] += peer[0]["seconds"]
    for name, times in (("Bellwether", ours), ("PETSc", theirs)):
        one, two = (1e3 * statistics.median(times[ranks]) / sweeps for ranks in (1, 2))
        print(f"| `{example}` | {name} | {one:.2f} ms | {two:.2f} ms | {one / two:.2f} |")


def peak(ranks: int, command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        report = output_of(*mpirun(ranks), sys.executable, "-c", WATCH, folder, *command, "--json")
        if "status" not in json.loads(report):
            sys.exit(report)
        return max(int(file.read_text()) for file in Path(folder).iterdir())


def memory(problem: str, job: str) -> None:
    solving = [TOOL, "solve", *problem.split(), "--gamma=0.5", "--tol=1e-3"]
    command = solving if job == "solve" else [*sweeping(problem, 16), "--alpha=0.01"]
    one, four = peak(1, command), peak(4, command)
    print(f"| `{job} {problem}` | {one / 1e6:.0f} MB | {four / 1e6:.0f} MB | {four / one:.1%} |")


def traffic(example: str, ranks: int) -> None:
    """By PETSc's own count. Both runs take one batch of sweeps, and so measure equally often."""

    def bytes_sent(sweeps: int) -> float:
        arguments = sweeping(f"--example {example}", sweeps)
        log = output_of(*mpirun(ranks), *arguments, "--", "-log_view")
        return float(re.findall(r"^MPI Msg Len \(bytes\):.* (\S+)$", log, re.MULTILINE)[0])

    each = (bytes_sent(64) - bytes_sent(16)) / 48
    print(f"| `{example}` | {ranks} | {each:.3g} bytes a sweep |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=["speed", "memory", "traffic"])
    parser.add_argument("--problem", help="for memory: the tool's flags, in place of the examples")
    parser.add_argument("--example", help="for speed: in place of the usual ones")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if "speed" in options.suites:
        usual = {"gridworld:300": 4000, "gridworld:1000": 400, "garnet:1000000": 100}
        for example, sweeps in ({options.example: 100} if options.example else usual).items():
            speed(example, sweeps, options.runs)
    if "memory" in options.suites:
        examples = [
            f"--example {name}" for name in ("gridworld:3163", "garnet:1e7", "mountain-car")
        ]
        for problem in [options.problem] if options.problem else examples:
            for job in ("iterate", "solve"):
                memory(problem, job)
    if "traffic" in options.suites:
        for example, ranks in (("gridworld:1000", 4), ("gridworld:1000", 8), ("garnet:1e6", 8)):
            traffic(example, ranks)


if __name__ == "__main__":
    main()
