"""Each file includes, directly or through others, only what allowed.txt lets its folder reach."""

import re
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "include/bellwether"


@cache
def includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include [<"](.+)[>"]', file.read_text(), re.MULTILINE)
    places = [file.parent, ROOT / "include", ROOT / "lib"]
    return [path.resolve() for n in names for place in places if (path := place / n).is_file()]


def reached(file: Path) -> set[Path]:
    found: set[Path] = set()
    pending = [file]
    while pending:
        fresh = set(includes(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def faults() -> list[str]:
    found = []
    owner: dict[Path, str] = {}
    allowed: dict[str, set[str]] = {}
    for row in Path(__file__).with_name("allowed.txt").read_text().splitlines()[1:]:
        (folder,), headers, others = (cell.split() for cell in row.split("|"))
        if later := set(others) - set(allowed) - {"public"}:
            found.append(f"{folder} may reach {later}, which is not listed above it.")
        allowed[folder] = {folder, *others}
        owner |= {PUBLIC / f"{header}.hpp": folder for header in headers}
        owner |= dict.fromkeys((ROOT / "lib" / folder).rglob("*.[ch]pp"), folder)

    files = sorted([*PUBLIC.glob("*.hpp"), *(ROOT / "lib").rglob("*.[ch]pp")])
    if unlisted := [f"{file} has no place in allowed.txt." for file in files if file not in owner]:
        return unlisted
    for file in files:
        may = allowed[owner[file]]
        for other in sorted(reached(file)):
            public = other.parent == PUBLIC
            if not (owner[other] in may or (public and "public" in may)):
                found.append(f"{file} reaches {other}: {owner[file]} may not use {owner[other]}.")
            elif file.parent == PUBLIC and not public:
                found.append(f"{file} is installed, but {other} is not.")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
