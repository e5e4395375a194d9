"""A made-up security tracker, which writes its per-release file by the rules of Debian's own.

It knows the truth about each version, so that a reader of the file can be held against that.
"""

import zlib
from typing import NamedTuple

from tray.systems.dpkg.versions import compare

RELEASES = {"bullseye": 11, "bookworm": 12, "trixie": 13}
# The highest of a flaw's notes counts for every release, and two of these drop the row.
URGENCIES = ("not yet assigned", "end-of-life", "unimportant", "low", "medium", "high")


class Note(NamedTuple):
    """`fixed` is a version, "0" for never affected, "undetermined", or None for not fixed."""

    fixed: str | None
    urgency: str


class Tracker:
    def __init__(self, chance, sources=25, flaws=6):
        self._chance = chance
        self.histories = {f"source{n}": self._history() for n in range(sources)}
        self.notes = {}
        for number, (source, history) in enumerate(self.histories.items()):
            for n in range(flaws):
                name = f"CVE-2026-{number + 10}{n:02}"
                name = name if chance.random() < 0.9 else f"TEMP-0000000-{number:03}A{n:02}"
                self.notes[source, name] = {r: self._note(history[r]) for r in history}

    def installed_in(self, release):
        return {s: self._chance.choice(history[release]) for s, history in self.histories.items()}

    def flaws_of(self, installed, release):
        """The fix of each flaw that the file has a row for, and that these versions have."""
        flaws = {}
        for (source, name), notes in self.notes.items():
            fixed = notes[release].fixed
            if self._urgency(notes) not in ("unimportant", "end-of-life"):
                if notes["sid"].fixed == "0" or fixed == "0":
                    continue
                if fixed in (None, "undetermined"):
                    flaws[source, name] = None
                elif compare(installed[source], fixed) < 0:
                    flaws[source, name] = fixed
        return flaws

    def file_for(self, release):
        names = sorted({name for _, name in self.notes})
        words = ("", "Words, with a comma ...", "Caf\xe9 ...")
        flaws = [f"{name},,{self._chance.choice(words)}" for name in names]
        rows = [
            f"{source},{names.index(name)},{row}"
            for (source, name), notes in sorted(self.notes.items())
            if (row := self._row(source, notes, release))
        ]
        rows.append(f"unknown-to-the-tracker,0,{' ' * 4},,")
        binaries = [f"{source},{source} lib{source}" for source in self.histories] + ["empty,"]
        text = "\n".join(["VERSION 1", *flaws, "", *rows, "", *binaries, ""])
        return zlib.compress(text.encode())

    def _history(self):
        """Releases may begin with versions of one series, or even with the same version."""
        minor, history = 0, {}
        for release, number in RELEASES.items():
            minor += self._chance.choice((0, 1, 9))
            base = f"1.6.{minor}-1"
            history[release] = [base, *(f"{base}+deb{number}u{n}" for n in range(1, 4))]
        return history | {"sid": ["unused", "2.0-1"]}

    def _note(self, versions):
        fixed = self._chance.choice((None, "0", "undetermined", *versions[1:] * 2))
        return Note(fixed, self._chance.choices(URGENCIES, (20, 1, 1, 2, 2, 2))[0])

    def _urgency(self, notes):
        return max((note.urgency for note in notes.values()), key=URGENCIES.index)

    def _row(self, source, notes, release):
        urgency = self._urgency(notes)
        if notes["sid"].fixed == "0" or urgency in ("unimportant", "end-of-life"):
            return None
        others = set()
        for name in (name for name in RELEASES if notes[name].fixed):
            fixed = notes[name].fixed
            in_archive = self.histories[source][name][-2:]  # in the main and the security suite
            others.add(fixed)
            others |= {v for v in in_archive if fixed[0] != "u" and compare(v, fixed) > 0}
        flags = self._chance.choice("SSS ") + {"low": "L", "medium": "M", "high": "H"}.get(
            urgency, " "
        )
        flags += self._chance.choice("R? ") + ("F" if notes[release].fixed else " ")
        return f"{flags},{notes['sid'].fixed or ''},{' '.join(sorted(others))}"
