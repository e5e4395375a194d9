"""Writes a report, in the format that the file's ending names."""

import socket
from pathlib import Path

from tray.base.errors import UserError
from tray.base.files import write_atomically
from tray.i18n.problem import Problem
from tray.profile.profile import Profile
from tray.report import Report, as_csv, as_html
from tray.service.machine import machine_in_full

_FORMATS = {".html": as_html, ".htm": as_html, ".csv": as_csv}


def write_report(
    profile: Profile, path: Path, problem: Problem | None = None, *, overwrite: bool = False
) -> None:
    """Writes the report on this machine to `path`, as HTML or CSV. Raises UserError.

    Without `overwrite`, it replaces only an earlier report or an empty file.
    """
    if not (kind := _FORMATS.get(path.suffix.lower())):
        raise UserError(Problem("report-ending"))
    report = Report(socket.gethostname(), profile.clock(), *machine_in_full(profile, problem))
    try:
        if path.exists() and not (overwrite or _is_replaceable(path, kind.BEGINNING.encode())):
            raise UserError(Problem("report-in-the-way", file=str(path)))
        # Only its owner may read it, since it is a list of ways into this machine.
        write_atomically(path, kind.text(report).encode(errors="replace"), 0o600, keep_mode=False)
    except OSError as error:
        problem = Problem("report-not-written", file=str(path), cause=error.strerror or "")
        raise UserError(problem) from error


def _is_replaceable(path: Path, beginning: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(beginning)) in (beginning, b"")
