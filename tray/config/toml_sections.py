"""A TOML file as a list of sections that can be edited one by one.

Given a whole file, tomlkit attaches a comment to the table above it, and so moves or deletes the
comment that introduces the next table. Given one section at a time, it can't.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import tomlkit

_HEADER = re.compile(r"^[ \t]*\[.*", re.MULTILINE)


@dataclass(eq=False)
class Section:
    """One table of a TOML file, kept as text.

    `header` is the parsed header line, such as {"feed": [{}]}; it is empty for the top level. `gap`
    is the blank lines and the comment that lead up to the next section.
    """

    header: dict[str, Any]
    body: str
    gap: str = ""

    @contextmanager
    def edited(self) -> Iterator[Any]:
        document = tomlkit.parse(self.body)
        table: Any = document
        for name, shape in self.header.items():
            table = table[name][0] if isinstance(shape, list) else table[name]
        yield table
        self.body = document.as_string()

    def remove(self) -> None:
        """Empties the section, except for the comments that have a line to themselves."""
        self.header = {}
        self.body = "".join(re.findall(r"(?m)^[ \t]*#.*\n", self.body))
        self.gap = self.gap if self.body else self.gap.lstrip("\n")


def remove_table(sections: list[Section], table: Section) -> None:
    """Removes a table together with its sub-tables, such as [feed.notes].

    Left behind, a sub-table would belong to the table before.
    """
    header = table.header
    for later in sections[sections.index(table) + 1 :]:
        if later.header == header:
            break
        if later.header.keys() == header.keys():
            later.remove()
    table.remove()


def split_sections(text: str) -> list[Section]:
    """Splits the text at each table header. `text` must be valid TOML."""
    sections, header, start = [], dict[str, Any](), 0
    for found in _HEADER.finditer(text):
        try:
            tomllib.loads(text[start : found.start()])
        except tomllib.TOMLDecodeError:
            continue  # that line is inside an array or a string
        lines = [f"{line}\n" for line in text[start : found.start()].split("\n")[:-1]]
        end = len(lines)
        for first_character in ("#", ""):
            while end and lines[end - 1].strip()[:1] == first_character:
                end -= 1
        sections.append(Section(header, "".join(lines[:end]), "".join(lines[end:])))
        header, start = tomllib.loads(found[0]), found.start()
    return [*sections, Section(header, re.sub(r"([^\n])\Z", r"\1\n", text[start:]))]


def join_sections(sections: list[Section], appended: list[str]) -> str:
    text = "".join(section.body + section.gap for section in sections)
    if not appended:
        return text
    return "\n".join([text.rstrip("\n") + "\n", *appended]).lstrip("\n")
