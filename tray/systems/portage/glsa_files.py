"""Finds the Gentoo Linux Security Advisories, and tells whether they changed, without parsing."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from tray.errors import UnreadableError
from tray.model import Document, Extent
from tray.problem import Problem
from tray.stamps import stamp
from tray.systems.dates import modified, parse_named_day
from tray.systems.installation import optional_text, unreadable_file
from tray.systems.packed import PackedNotices
from tray.systems.portage.layout import INJECTED, advisory_folder
from tray.systems.portage.repositories import Repositories

_FILE = re.compile(r"glsa-([\w-]+)\.xml", re.ASCII)


class Advisories:
    """The advisory files that count on this machine: all but the injected ones."""

    def __init__(self, root: Path) -> None:
        repositories = Repositories(root)
        self._warnings = repositories.warnings
        self._folder = folder = advisory_folder(repositories)
        if not os.path.isdir(tree := repositories.location("gentoo")):
            raise UnreadableError(Problem("gentoo-tree-missing", folder=str(tree)))
        try:
            names = sorted(os.listdir(folder)) if os.path.lexists(folder) else []
            injected = set(_injected(root))
        except OSError as error:
            raise UnreadableError(unreadable_file(error)) from error
        if not any(map(_FILE.fullmatch, names)):
            raise UnreadableError(Problem("glsa-none", folder=str(folder)))
        found = filter(None, map(_FILE.fullmatch, names))
        # One string, since the tray would keep the memory of thousands.
        self._ids = " ".join(match[1] for match in found if match[1] not in injected)

    def _files(self) -> Iterator[tuple[str, str]]:
        folder = str(self._folder)
        for found in re.finditer(r"\S+", self._ids):
            yield found[0], f"{folder}/glsa-{found[0]}.xml"

    def fingerprint(self) -> str:
        """Changes when any file does, without opening one."""
        digest = hashlib.sha256()
        for advisory, path in self._files():
            digest.update(f"{advisory}{stamp(path)}".encode())
        return digest.hexdigest()

    def synced(self) -> datetime | None:
        """The day that the mirror's copy was made, or else when the folder last changed."""
        marks = (optional_text(f, "timestamp.chk") for f in (self._folder, self._folder.parent))
        return max(filter(None, map(parse_named_day, marks)), default=modified(self._folder))

    def read_packed(self) -> Document:
        document = self.read()
        return replace(document, notices=PackedNotices(document.notices))

    def read(self) -> Document:
        from tray.systems.portage.glsa import parse_advisory  # the XML parser, for the child

        notices, skipped = [], {}
        for advisory, path in self._files():
            try:
                with open(path, "rb", buffering=0) as file:
                    notices.append(parse_advisory(advisory, file.readall()))
            except OSError as error:
                skipped[advisory] = unreadable_file(error)
            except UnreadableError as error:
                skipped[advisory] = error.problem
        warnings = [Problem("glsa-skipped", advisory=id, problem=p) for id, p in skipped.items()]
        return Document(
            "Gentoo Linux Security Advisories",
            tuple(notices),
            (*self._warnings, *warnings),
            extent=Extent.WHOLE,
            trusted_ids=True,
            skipped=frozenset(skipped),
        )


def _injected(root: Path) -> list[str]:
    try:
        return (root / INJECTED).read_text("utf-8-sig", errors="replace").split()
    except FileNotFoundError:
        return []
