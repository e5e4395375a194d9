"""The folder with the last good copy of each downloaded data file.

A copy is named after its content and listed in an index, so replacing the index changes
everything at once, and a crash leaves at most a file that nothing lists. New content is an
*arrival* until a scan has accepted it.
"""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from tray.base.codec import UNDECODABLE, decode, encode
from tray.base.files import locked, stamp, write_atomically
from tray.fetch import FetchError, Outcome, RetryPolicy
from tray.fetch.urls import local_path, redact
from tray.i18n.problem import Problem
from tray.machine.downloading import address_of, fetch_into, lags_behind
from tray.machine.inputs import CachedFile, CacheEntry, path_of
from tray.machine.replacing import DataFileSummary
from tray.model.checks import CheckResult, Failure, FailureKind, SourceCheckInput, unreachable
from tray.model.schedule import DAY
from tray.systems.fields import modified
from tray.systems.interface import Data, DataFile, Download, ServiceQuery, extract_of

_LIST_REST = timedelta(hours=3)  # between two requests for a package list
_LONGEST_CHECK = 1800  # seconds that another process may need to download and scan
_WRITE_FAILURES = ("download-disk-full", "download-unwritable")


@dataclass
class _Index:
    downloads: dict[str, CacheEntry]


def origin_of(source: Download | ServiceQuery) -> str:
    """Returns the key under which a download or a query is cached, called its origin.

    It is a hash, since an address may hold a secret and so is never written down. A package list is
    keyed by its name, so it stays the same list when the user chooses another mirror.
    """
    name = source.list_name if isinstance(source, ServiceQuery) else source.list_name or source.url
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


class DataCache:
    """Downloads a source's data files, and keeps the last good copy of each in a folder.

    `entries` are keyed by origin, and are changed only inside `opened`. The methods raise OSError.
    """

    def __init__(self, folder: Path, data: Collection[Data]) -> None:
        self.folder = folder
        self.downloads = {origin_of(each): each for each in data if isinstance(each, Download)}
        self._questions = {origin_of(each): each for each in data if isinstance(each, ServiceQuery)}
        self._origins = [*self.downloads, *self._questions]
        self._load()

    def path_of(self, copy: CachedFile) -> Path:
        return path_of(self.folder, copy)

    def file_of(self, source: Data) -> DataFile:
        """Returns the newest content that we know the source to have."""
        if isinstance(source, DataFile):
            return source
        entry = self.entries[origin := origin_of(source)]
        file = DataFile(origin, source.list_name, required_for_clear=False)
        if copy := entry.arrival or entry.kept:
            file = file._replace(path=self.path_of(copy), stamp=copy.digest, current=copy.current)
        if isinstance(source, Download):
            file = file._replace(
                name=redact(source.url),
                required_for_clear=not (source.on_demand or source.is_optional),
                absence=source.absence,
                on_demand=source.on_demand,
                # A mirror on this machine is looked at all the time, however old its files are.
                current=None if source.list_name and local_path(source.url) else file.current,
                refusal=entry.refusal,
            )
        stamp = self._local_change(origin) or file.stamp
        return file._replace(stamp=stamp, list_name=source.list_name)

    @property
    def has_lost_data(self) -> bool:
        """Whether a download could not be written to disk."""
        return any(os.path.exists(self._loss_mark(origin)) for origin in self.downloads)

    @contextmanager
    def opened(self) -> Iterator[None]:
        if not self._origins:
            yield
            return
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with locked(self.folder, _LONGEST_CHECK):
            self._load()
            yield
            self._save()

    def refresh(
        self, request: SourceCheckInput, retry: RetryPolicy | None, *, only_on_demand: bool
    ) -> CheckResult:
        """Downloads what is due, and gives the first failure, if any."""
        result = CheckResult()
        for origin in self._questions:
            self._ask_if_due(origin, request)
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
                failed = _failed(download, error)
                result = CheckResult(result.failure or failed.failure, failed.retry_after)
        return result

    def refusal(self, *, local_only: bool) -> Failure | None:
        """Returns a failure for the first download that this or an earlier check rejected."""
        for origin, download in self.downloads.items():
            problem = self.entries[origin].refusal
            if problem and (local_path(download.url) or not local_only):
                return Failure(FailureKind.RETRYABLE, problem.about(redact(download.url)))
        return None

    def settle(
        self, contents: Mapping[str, DataFileSummary], refused: Mapping[str, Problem], now: datetime
    ) -> None:
        """Keeps or rejects each new download, according to the scan that has just read it.

        `contents` summarises each copy that the scan used.
        """
        for origin, entry in self.entries.items():
            if origin in refused:
                entry.refusal = refused[origin]
                entry.refused_since = entry.refused_since or now
                entry.refused = entry.arrival
            elif entry.arrival:
                entry.refused = None
                self._keep(origin, entry.arrival)
            entry.arrival = None
            # An unreadable copy is dropped with its ETag and date, and so is downloaded afresh.
            kept = entry.kept if origin in contents else None
            entry.kept = kept and replace(kept, contents=contents[origin])

    def keep_extracts(self, extracts: Mapping[str, bytes]) -> None:
        """Saves what a scan parsed beside each kept copy. `extracts` are keyed by origin."""
        for origin, extract in extracts.items():
            if kept := self.entries[origin].kept:
                write_atomically(extract_of(self.path_of(kept)), extract, 0o600)

    def _keep(self, origin: str, copy: CachedFile) -> None:
        entry = self.entries[origin]
        entry.kept, entry.refusal, entry.refused_since = copy, None, None
        self._loss_mark(origin).unlink(missing_ok=True)

    def _is_due(self, origin: str, request: SourceCheckInput, *, may_ask: bool) -> bool:
        entry = self.entries[origin]
        if entry.arrival:  # a bad download must not take the place of one that may be good
            return False
        if local_path(self.downloads[origin].url):
            return bool(self._local_change(origin) or entry.refusal)
        download, kept = self.downloads[origin], entry.kept
        rest = DAY if kept and kept.contents and kept.contents.is_daily else timedelta()
        if download.list_name and kept and kept.address == address_of(download):
            rest = timedelta() if entry.refusal else _LIST_REST
        is_recent = entry.answered and timedelta() <= request.now - entry.answered < rest
        can_wait = is_recent and not os.path.exists(self._loss_mark(origin))
        is_asked = request.asked and not download.on_demand
        return may_ask and not request.local_only and (is_asked or not can_wait)

    def _local_change(self, origin: str) -> str | None:
        """Returns the stamp of a local file or ServiceQuery, if it changed since it was read."""
        if question := self._questions.get(origin):
            now = question.stamp
        elif path := local_path(self.downloads[origin].url):
            now = repr(stamp(path))
        else:
            return None
        return now if now != self.entries[origin].seen else None

    def _ask_if_due(self, origin: str, request: SourceCheckInput) -> None:
        entry, question, now = self.entries[origin], self._questions[origin], request.now
        last = entry.arrival or entry.kept
        is_of_today = last and timedelta() <= now - last.current < DAY
        if is_of_today and not (request.asked or self._local_change(origin)):
            return
        answer = question.ask(self.path_of(last).read_bytes() if last else b"", now)
        entry.seen, copy = question.stamp, CachedFile(hashlib.sha256(answer).hexdigest(), now)
        if not last or copy.digest != last.digest:
            write_atomically(self.path_of(copy), answer, 0o600)
            entry.arrival = copy

    def _download(self, origin: str, request: SourceCheckInput, retry: RetryPolicy | None) -> None:
        entry, download = self.entries[origin], self.downloads[origin]
        kept, now, path = entry.kept, request.now, local_path(download.url)
        entry.seen, address = repr(stamp(path)) if path else "", address_of(download)
        known = kept if kept and kept.address == address and not path else None
        with open(self.folder / "download", "w+b") as file:
            fetched = fetch_into(file, download, known, request, retry)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        entry.answered = now
        if known and fetched.outcome is Outcome.NOT_MODIFIED:
            copy = replace(known, current=now)
        elif known and download.list_name and lags_behind(fetched, known, now):
            copy = known
        else:
            current = min((path and modified(path)) or now, now)
            etag, last_modified = fetched.validators.etag, fetched.validators.last_modified
            copy = CachedFile(digest, current, etag, last_modified, address=address)
            os.replace(file.name, self.path_of(copy))
        if kept and copy.digest == kept.digest:
            self._keep(origin, replace(copy, contents=kept.contents))
        else:
            entry.arrival = copy

    def _loss_mark(self, origin: str) -> Path:
        return self.folder / f"lost-{origin}"

    def _load(self) -> None:
        """Reads the index of the kept downloads. If it is damaged, all are downloaded again."""
        try:
            self._saved = (self.folder / "index.json").read_bytes() if self._origins else b""
            saved = decode(self._saved, _Index).downloads
        except UNDECODABLE:
            self._saved, saved = b"", {}
        self.entries = {origin: saved.get(origin, CacheEntry()) for origin in self._origins}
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


def _failed(download: Download, error: FetchError) -> CheckResult:
    """Returns the result of a check in which this download failed.

    The failure of a package list or an optional file is always retryable: one mirror or file that
    is gone must not end all checks of the machine.
    """
    failed = unreachable(error, error.problem.about(redact(download.url)))
    if failed.failure and (download.list_name or download.is_optional):
        return replace(failed, failure=replace(failed.failure, kind=FailureKind.RETRYABLE))
    return failed
