"""The folder with the last good copy of each downloaded file.

A copy is named after its content and listed in an index, so replacing the index changes
everything at once, and a crash leaves at most a file that nothing lists. New content is an
*arrival* until a scan has accepted it.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from tray.base.files import locked, stamp, write_atomically
from tray.fetch import Fetched, FetchError, Outcome, Validators
from tray.fetch.urls import local_path, redact
from tray.i18n.problem import Problem
from tray.machine.replacing import Choice, Contents, CopyFile
from tray.systems.dates import modified
from tray.systems.interface import DataFile

_LONGEST_CHECK = 1800  # seconds that another process may need to download and scan
_DAY = timedelta(days=1)
_WRITE_FAILURES = ("download-disk-full", "download-unwritable")
Fetch = Callable[[str, BinaryIO, Validators | None], Fetched]


@dataclass(frozen=True)
class Copy:
    """`current` is when it was last known to be so."""

    digest: str
    current: datetime
    etag: str | None = None
    last_modified: str | None = None
    contents: Contents | None = None


@dataclass
class Download:
    """All that is known of one address. `seen` is the stamp of a local file when it was read."""

    kept: Copy | None = None
    arrival: Copy | None = None
    refusal: Problem | None = None
    refused_since: datetime | None = None
    seen: str = ""
    answered: datetime | None = None
    refused: Copy | None = None  # kept until a later download is accepted, since it may have a hit


class KeptCopies:
    """`downloads` are by origin, and are changed only inside `opened`. Raises OSError."""

    def __init__(self, folder: Path, urls: Sequence[str]) -> None:
        self.folder = folder
        # An address may hold a secret, and so is never written down.
        self.urls = {hashlib.sha256(os.fsencode(url)).hexdigest()[:16]: url for url in urls}
        self._load()

    def path_of(self, copy: Copy) -> Path:
        return self.folder / f"copy-{copy.digest}"

    def files(self) -> Iterator[DataFile]:
        """The newest content that we know each address to have."""
        for origin, url in self.urls.items():
            download, file = self.downloads[origin], DataFile(origin, redact(url))
            if copy := download.arrival or download.kept:
                file = DataFile(origin, file.name, self.path_of(copy), copy.digest, copy.current)
            unread = self.local_change(origin)
            yield file._replace(stamp=unread) if unread else file

    def choices(self) -> dict[str, Choice]:
        """What a scan needs to know of each address."""

        def file_of(copy: Copy | None) -> CopyFile | None:
            return CopyFile(self.path_of(copy), copy.digest, copy.contents) if copy else None

        return {
            origin: Choice(
                file_of(each.arrival), file_of(each.kept), each.refused_since, file_of(each.refused)
            )
            for origin, each in self.downloads.items()
        }

    def local_change(self, origin: str) -> str | None:
        """The stamp of a local file, if it has changed since it was read."""
        now = repr(stamp(path)) if (path := local_path(self.urls[origin])) else None
        return now if now != self.downloads[origin].seen else None

    def was_fetched_today(self, origin: str, now: datetime) -> bool:
        download = self.downloads[origin]
        is_whole = download.kept and not os.path.exists(self._loss_mark(origin))
        return bool(
            is_whole and download.answered and timedelta() <= now - download.answered < _DAY
        )

    @property
    def has_lost_data(self) -> bool:
        """Whether an address has sent something that could not be written down."""
        return any(os.path.exists(self._loss_mark(origin)) for origin in self.urls)

    @contextmanager
    def opened(self) -> Iterator[None]:
        if not self.urls:
            yield
            return
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with locked(self.folder, _LONGEST_CHECK):
            self._load()
            yield
            self._save()

    def refresh(self, origin: str, fetch: Fetch, now: datetime) -> None:
        """Raises FetchError too."""
        try:
            self._download(origin, fetch, now)
            self._save()
        except (FetchError, OSError) as error:
            if isinstance(error, OSError) or error.problem.code in _WRITE_FAILURES:
                with suppress(OSError):
                    self._loss_mark(origin).touch()  # an empty file fits even on a full disk
            if isinstance(error, FetchError) and local_path(self.urls[origin]):
                self.downloads[origin].refusal = error.problem
            raise

    def settle(
        self, contents: Mapping[str, Contents], refused: Mapping[str, Problem], now: datetime
    ) -> None:
        """Follows a scan, which gives the `contents` of each copy that it used."""
        for origin, download in self.downloads.items():
            if origin in refused:
                download.refusal = refused[origin]
                download.refused_since = download.refused_since or now
                download.refused = download.arrival
            elif download.arrival:
                download.refused = None
                self._keep(origin, download.arrival)
            download.arrival = None
            # One that could not be read goes with its validators, and so is downloaded afresh.
            kept = download.kept if origin in contents else None
            download.kept = kept and replace(kept, contents=contents[origin])

    def _keep(self, origin: str, copy: Copy) -> None:
        download = self.downloads[origin]
        download.kept, download.refusal, download.refused_since = copy, None, None
        self._loss_mark(origin).unlink(missing_ok=True)

    def _download(self, origin: str, fetch: Fetch, now: datetime) -> None:
        download, path = self.downloads[origin], local_path(self.urls[origin])
        kept = download.kept
        download.seen = repr(stamp(path)) if path else ""
        validators = Validators(kept.etag, kept.last_modified) if kept and not path else None
        with open(self.folder / "download", "w+b") as file:
            fetched = fetch(self.urls[origin], file, validators)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        download.answered = now
        if kept and fetched.outcome is Outcome.NOT_MODIFIED:
            copy = replace(kept, current=now)
        else:
            current = min((path and modified(path)) or now, now)
            copy = Copy(digest, current, fetched.validators.etag, fetched.validators.last_modified)
            os.replace(file.name, self.path_of(copy))
        if kept and copy.digest == kept.digest:
            self._keep(origin, replace(copy, contents=kept.contents))
        else:
            download.arrival = copy

    def _loss_mark(self, origin: str) -> Path:
        return self.folder / f"lost-{origin}"

    def _load(self) -> None:
        """A damaged index costs one download and one scan."""
        try:
            self._saved = (self.folder / "index.json").read_bytes() if self.urls else b""
            index = json.loads(self._saved)
            # 0.2.0 listed only the kept copies.
            saved = index.get("downloads") or {
                k[:16]: {"kept": v} for k, v in index["copies"].items()
            }
            self.downloads = {key: self._revived(saved.get(key, {})) for key in self.urls}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            self._saved, self.downloads = b"", {key: Download() for key in self.urls}

    def _revived(self, saved: dict[str, Any]) -> Download:
        def copy_of(fields: dict[str, Any] | None) -> Copy | None:
            if not fields:
                return None
            contents = fields.get("contents")
            copy = Copy(
                fields["digest"],
                datetime.fromisoformat(fields["current"]),
                fields["etag"],
                fields["last_modified"],
                contents
                and Contents(contents[0], _moment(contents[1]), tuple(contents[2]), contents[3]),
            )
            return copy if self.path_of(copy).is_file() else None

        kept, arrival = copy_of(saved.get("kept")), copy_of(saved.get("arrival"))
        refusal = Problem.from_json(saved["refusal"]) if saved.get("refusal") else None
        seen = saved.get("seen", "") if kept or arrival or refusal else ""
        refused_since, answered = (_moment(saved.get(key)) for key in ("refused_since", "answered"))
        refused = copy_of(saved.get("refused"))
        return Download(kept, arrival, refusal, refused_since, seen, answered, refused)

    def _save(self) -> None:
        data = json.dumps({"downloads": self.downloads}, default=_written).encode()
        if data != self._saved:
            write_atomically(self.folder / "index.json", data, 0o600)
            self._saved = data
        copies = (copy for d in self.downloads.values() for copy in (d.kept, d.arrival, d.refused))
        wanted = {*map(self.path_of, filter(None, copies)), *map(self._loss_mark, self.urls)}
        for path in set(self.folder.iterdir()) - wanted - {self.folder / "index.json"}:
            path.unlink(missing_ok=True)


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _written(value: Download | Copy | Problem | datetime) -> object:
    if isinstance(value, Problem):
        return value.to_json()
    return value.isoformat() if isinstance(value, datetime) else vars(value)
