"""The folder with the last good copy of each downloaded data file.

A copy is named after its content and listed in an index, so replacing the index changes
everything at once, and a crash leaves at most a file that nothing lists. New content is an
*arrival* until a scan has accepted it.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import BinaryIO

from tray.base.codec import UNDECODABLE, decode, encode
from tray.base.files import locked, stamp, write_atomically
from tray.fetch import Fetched, FetchError, Outcome, RetryPolicy, Validators, fetch
from tray.fetch.urls import local_path, redact
from tray.i18n.problem import Problem
from tray.machine.inputs import CacheEntry, Copy, path_of
from tray.machine.replacing import Contents
from tray.model.checks import Failure, FailureKind, Request, Result, unreachable
from tray.model.schedule import DAY
from tray.systems.fields import modified
from tray.systems.interface import DataFile, Download, extract_of

MAX_DOWNLOAD = 128 * 2**20
_TIMEOUT = 600
_LONGEST_CHECK = 1800  # seconds that another process may need to download and scan
_WRITE_FAILURES = ("download-disk-full", "download-unwritable")


@dataclass
class _Index:
    downloads: dict[str, CacheEntry]


def origin_of(download: Download) -> str:
    """An address may hold a secret, and so is never written down."""
    return hashlib.sha256(os.fsencode(download.url)).hexdigest()[:16]


class DataCache:
    """`entries` are by origin, and are changed only inside `opened`. Raises OSError."""

    def __init__(self, folder: Path, downloads: Iterable[Download]) -> None:
        self.folder = folder
        self.downloads = {origin_of(each): each for each in downloads}
        self._load()

    def path_of(self, copy: Copy) -> Path:
        return path_of(self.folder, copy)

    def file_of(self, download: Download) -> DataFile:
        """The newest content that we know the address to have."""
        origin = origin_of(download)
        entry, name = self.entries[origin], redact(download.url)
        file = DataFile(origin, name, absence=download.absence, on_demand=download.on_demand)
        file = file._replace(required_for_clear=not download.on_demand)
        if copy := entry.arrival or entry.kept:
            file = file._replace(path=self.path_of(copy), stamp=copy.digest, current=copy.current)
        return file._replace(stamp=self._local_change(origin) or file.stamp)

    @property
    def has_lost_data(self) -> bool:
        """Whether an address has sent something that could not be written down."""
        return any(os.path.exists(self._loss_mark(origin)) for origin in self.downloads)

    @contextmanager
    def opened(self) -> Iterator[None]:
        if not self.downloads:
            yield
            return
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with locked(self.folder, _LONGEST_CHECK):
            self._load()
            yield
            self._save()

    def refresh(
        self, request: Request, retry: RetryPolicy | None, *, only_on_demand: bool
    ) -> Result:
        """Downloads what is due, and gives the first failure, if any."""
        result = Result()
        for origin, download in self.downloads.items():
            if only_on_demand and not download.on_demand:
                continue
            try:
                if self._is_due(origin, request, may_ask=not result.retry_after):
                    self._download(origin, request, retry)
                    self._save()
            except (FetchError, OSError) as error:
                if isinstance(error, OSError) or error.problem.code in _WRITE_FAILURES:
                    with suppress(OSError):
                        self._loss_mark(origin).touch()  # an empty file fits even on a full disk
                if isinstance(error, OSError):
                    raise
                if local_path(download.url):
                    self.entries[origin].refusal = error.problem
                failed = unreachable(error, error.problem.about(redact(download.url)))
                result = Result(result.failure or failed.failure, failed.retry_after)
        return result

    def refusal(self, *, local_only: bool) -> Failure | None:
        """What this check or an earlier one has refused."""
        for origin, download in self.downloads.items():
            problem = self.entries[origin].refusal
            if problem and (local_path(download.url) or not local_only):
                return Failure(FailureKind.RETRYABLE, problem.about(redact(download.url)))
        return None

    def settle(
        self, contents: Mapping[str, Contents], refused: Mapping[str, Problem], now: datetime
    ) -> None:
        """Follows a scan, which gives the `contents` of each copy that it used."""
        for origin, entry in self.entries.items():
            if origin in refused:
                entry.refusal = refused[origin]
                entry.refused_since = entry.refused_since or now
                entry.refused = entry.arrival
            elif entry.arrival:
                entry.refused = None
                self._keep(origin, entry.arrival)
            entry.arrival = None
            # One that could not be read goes with its validators, and so is downloaded afresh.
            kept = entry.kept if origin in contents else None
            entry.kept = kept and replace(kept, contents=contents[origin])

    def keep_extracts(self, extracts: Mapping[str, bytes]) -> None:
        """Each is by origin, and of the copy that is now kept."""
        for origin, extract in extracts.items():
            if kept := self.entries[origin].kept:
                write_atomically(extract_of(self.path_of(kept)), extract, 0o600)

    def _keep(self, origin: str, copy: Copy) -> None:
        entry = self.entries[origin]
        entry.kept, entry.refusal, entry.refused_since = copy, None, None
        self._loss_mark(origin).unlink(missing_ok=True)

    def _is_due(self, origin: str, request: Request, *, may_ask: bool) -> bool:
        entry = self.entries[origin]
        if entry.arrival:  # a bad download must not take the place of one that may be good
            return False
        if local_path(self.downloads[origin].url):
            return bool(self._local_change(origin) or entry.refusal)
        is_daily = entry.kept and entry.kept.contents and entry.kept.contents.is_daily
        is_of_today = entry.answered and timedelta() <= request.now - entry.answered < DAY
        can_wait = is_daily and is_of_today and not os.path.exists(self._loss_mark(origin))
        is_asked = request.asked and not self.downloads[origin].on_demand
        return may_ask and not request.local_only and (is_asked or not can_wait)

    def _local_change(self, origin: str) -> str | None:
        """The stamp of a local file, if it has changed since it was read."""
        now = repr(stamp(path)) if (path := local_path(self.downloads[origin].url)) else None
        return now if now != self.entries[origin].seen else None

    def _download(self, origin: str, request: Request, retry: RetryPolicy | None) -> None:
        entry, path = self.entries[origin], local_path(self.downloads[origin].url)
        kept, now = entry.kept, request.now
        entry.seen = repr(stamp(path)) if path else ""
        validators = Validators(kept.etag, kept.last_modified) if kept and not path else None
        with open(self.folder / "download", "w+b") as file:
            fetched = _fetch_into(file, self.downloads[origin], validators, request, retry)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        entry.answered = now
        if kept and fetched.outcome is Outcome.NOT_MODIFIED:
            copy = replace(kept, current=now)
        else:
            current = min((path and modified(path)) or now, now)
            copy = Copy(digest, current, fetched.validators.etag, fetched.validators.last_modified)
            os.replace(file.name, self.path_of(copy))
        if kept and copy.digest == kept.digest:
            self._keep(origin, replace(copy, contents=kept.contents))
        else:
            entry.arrival = copy

    def _loss_mark(self, origin: str) -> Path:
        return self.folder / f"lost-{origin}"

    def _load(self) -> None:
        """A damaged index costs one download and one scan."""
        try:
            self._saved = (self.folder / "index.json").read_bytes() if self.downloads else b""
            saved = decode(self._saved, _Index).downloads
        except UNDECODABLE:
            self._saved, saved = b"", {}
        self.entries = {origin: saved.get(origin, CacheEntry()) for origin in self.downloads}
        for entry in self.entries.values():
            entry.kept, entry.arrival, entry.refused = (
                copy if copy and self.path_of(copy).is_file() else None
                for copy in (entry.kept, entry.arrival, entry.refused)
            )
            entry.seen = entry.seen if entry.kept or entry.arrival or entry.refusal else ""

    def _save(self) -> None:
        if (data := encode(_Index(self.entries)).encode()) != self._saved:
            write_atomically(self.folder / "index.json", data, 0o600)
            self._saved = data
        copies = (copy for e in self.entries.values() for copy in (e.kept, e.arrival, e.refused))
        wanted = {*map(self.path_of, filter(None, copies)), *map(self._loss_mark, self.downloads)}
        wanted |= set(map(extract_of, wanted))
        for path in set(self.folder.iterdir()) - wanted - {self.folder / "index.json"}:
            path.unlink(missing_ok=True)


def _fetch_into(
    file: BinaryIO,
    download: Download,
    validators: Validators | None,
    request: Request,
    retry: RetryPolicy | None,
) -> Fetched:
    get = partial(
        fetch,
        into=file,
        retry=retry,
        timeout=_TIMEOUT,
        max_size=MAX_DOWNLOAD,
        cancel=request.cancel,
        session=request.session,
    )
    try:
        return get(download.url, validators=validators)
    except FetchError:
        if download.mirror:
            file.seek(0)
            file.truncate()
            with suppress(FetchError):  # the failure of the usual address is the one to show
                return replace(get(download.mirror), validators=Validators())
        raise
