"""Reads a Markdown page of the manual: its fenced blocks, their marks and its links."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(
    r"^(?:<!-- (?P<mark>from|file|not run:) (?P<argument>[^\n]+) -->\n)?"
    r"```(?P<language>\w*)\n(?P<text>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    text: str
    mark: str | None
    argument: str


def blocks(page: Path) -> list[Block]:
    """Those inside an HTML comment count too: they set up what the visible ones need."""
    text = page.read_text()
    return [
        Block(
            text.count("\n", 0, found.start("text")) + 1,
            found["language"],
            found["text"],
            found["mark"],
            found["argument"] or "",
        )
        for found in FENCE.finditer(text)
    ]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", page.read_text()))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def first_missing(shown: str, actual: str) -> str | None:
    """The first shown line that `actual` lacks, taking them in order. "..." matches anything."""
    remaining = (" ".join(line.split()) for line in actual.splitlines())
    for line in shown.splitlines():
        wanted = " ".join(line.split())
        if wanted in ("", "...", "// ...", "# ..."):
            continue
        pattern = re.compile(".*".join(map(re.escape, wanted.split("..."))))
        if not any(pattern.fullmatch(candidate) for candidate in remaining):
            return line
    return None


def commands(console: str) -> list[tuple[str, str]]:
    """Each command of a session, with the output that is shown for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", console, re.MULTILINE)
