"""The folder with the last good copy of each advisory file, and what the last scan found.

A copy is named after its content and listed in an index, so replacing the index changes
everything at once, and a crash leaves at most a file that nothing lists.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from tray.fetch import NEVER_RETRY, Outcome, Validators, fetch
from tray.fetch.urls import local_path
from tray.files import write_atomically
from tray.problem import Problem
from tray.sources.source import Request
from tray.stamps import stamp
from tray.systems.dates import modified

MAX_DOWNLOAD = 128 * 2**20
_TIMEOUT = 600


@dataclass(frozen=True)
class Copy:
    """`current` is when it was last known to be so. A local file's stamp serves as its `etag`."""

    digest: str
    current: datetime
    etag: str | None = None
    last_modified: str | None = None
    unpacked_size: int = 0


@dataclass(frozen=True)
class Summary:
    """Of the last scan, for the checks that need none."""

    machine: str
    body_hash: str
    packages_read: int
    doubts: tuple[Problem, ...]
    refusal: Problem | None = None


class Folder:
    """Hold the folder's lock from `load` to `save`. Raises OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.findings_file = path / "findings.json"
        self.copies: dict[str, Copy] = {}  # by `key_of` its address
        self.summary: Summary | None = None
        self._saved = b""

    def file_of(self, copy: Copy) -> Path:
        return self.path / f"copy-{copy.digest}"

    def stamp(self) -> object:
        try:
            return sorted(name for name in os.listdir(self.path) if name.startswith("copy-"))
        except OSError:
            return []

    def load(self) -> None:
        """A damaged index costs one download and one scan."""
        try:
            self._saved = (self.path / "index.json").read_bytes()
            index = json.loads(self._saved)
            for key, fields in index["copies"].items():
                copy = Copy(**fields | {"current": datetime.fromisoformat(fields["current"])})
                if self.file_of(copy).is_file():
                    self.copies[key] = copy
            if last := index["summary"]:
                doubts = tuple(map(Problem.from_json, last["doubts"]))
                refusal = last["refusal"] and Problem.from_json(last["refusal"])
                self.summary = Summary(**last | {"doubts": doubts, "refusal": refusal})
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            self.copies, self.summary = {}, None

    def save(self) -> None:
        index = {
            "copies": {key: asdict(copy) for key, copy in self.copies.items()},
            "summary": self.summary and vars(self.summary),
        }
        data = json.dumps(index, default=_written).encode()
        if data != self._saved:
            write_atomically(self.path / "index.json", data, 0o600)
        listed = set(map(self.file_of, self.copies.values()))
        for path in {self.path / "download", *self.path.glob("copy-*")} - listed:
            path.unlink(missing_ok=True)

    def download(self, url: str, request: Request) -> Copy:
        """What the address holds now, not yet listed. Raises FetchError."""
        kept, path = self.copies.get(key_of(url)), local_path(url)
        local_stamp = repr(stamp(path)) if path else None
        if path and kept and kept.etag == local_stamp:
            return kept
        with open(self.path / "download", "w+b") as file:
            fetched = fetch(
                url,
                into=file,
                validators=Validators(kept.etag, kept.last_modified) if kept and not path else None,
                retry=NEVER_RETRY if request.state.failures else None,
                timeout=_TIMEOUT,
                max_size=MAX_DOWNLOAD,
                cancel=request.cancel,
                session=request.session,
            )
            if fetched.outcome is Outcome.NOT_MODIFIED and kept:
                return replace(kept, current=request.now)
            file.seek(0)
            copy = Copy(
                hashlib.file_digest(file, "sha256").hexdigest(),
                min((path and modified(path)) or request.now, request.now),
                local_stamp or fetched.validators.etag,
                fetched.validators.last_modified,
                kept.unpacked_size if kept else 0,
            )
            os.fsync(file.fileno())
        os.replace(file.name, self.file_of(copy))
        return copy


def key_of(url: str) -> str:
    """An address may hold a secret, and so is never written down."""
    return hashlib.sha256(os.fsencode(url)).hexdigest()


def _written(value: Problem | datetime) -> str:
    return value.to_json() if isinstance(value, Problem) else value.isoformat()
