"""Reads the manual: its fenced blocks, commands, links and named files."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.M)
PROFILER = re.compile(r"(?:\$ )?(?:\S*heddle-profiler|scripts/run)(?![^ ])(.*)")


class Block(NamedTuple):
    page: Path
    line: int  # of its first line of text
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, found.start(2)) + 1, found[1], textwrap.dedent(found[2]))
        for found in FENCE.finditer(text)
    ]


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def is_excerpt(block: Block) -> bool:
    """Whether an example has these lines in a row, at any indentation."""

    def stripped(text: str) -> str:
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    examples = (file for file in ROOT.glob("example/*") if file.is_file())
    return any(stripped(block.text) in stripped(file.read_text()) for file in examples)


def commands_of(block: Block) -> list[list[str]]:
    """The arguments of each call of the profiler. Three spaces or a # start a remark."""
    lines = re.sub(r"\\\n *", "", block.text).splitlines()
    calls = filter(None, (PROFILER.match(re.sub(r"^(\w+=\S+ )+", "", line)) for line in lines))
    return [shlex.split(re.split(r"   | [>|] ", call[1])[0], comments=True) for call in calls]


def links_of(page: Path) -> list[str]:
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))
    return [link for link in links if "://" not in link]


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
