"""The distribution's advisories that hit this machine's packages."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tray import __version__
from tray.child import in_child
from tray.errors import UnreadableError, UserError
from tray.fetch import FetchError
from tray.fetch.urls import local_path, redact
from tray.files import locked, write_atomically
from tray.model import Coverage, Document, Extent
from tray.problem import Problem
from tray.sources.advisories_folder import Copy, Folder, Summary, key_of
from tray.sources.advisories_scan import Choice, Scan, scan
from tray.sources.source import Failure, FailureKind, Request, Result, unreachable, unreadable
from tray.stamps import stamp
from tray.store.records import FeedState
from tray.systems import host
from tray.systems.interface import Cache, ScannedSystem

_LONGEST_CHECK = 1800  # seconds that another process may need to download and scan


class AdvisorySource:
    """`urls`, if there are any, take the place of the distribution's own addresses or cache."""

    def __init__(self, root: Path, urls: Sequence[str], folder: Path) -> None:
        self._root = root
        self._urls = tuple(dict.fromkeys(urls))
        self._folder = folder

    def address(self, state: FeedState) -> str | None:
        system = host.scanned_system(self._root)
        urls = (self._urls or system.urls) if system else ()
        return next((url for url in urls if not local_path(url)), None)

    def stamp(self) -> str | None:
        system = host.scanned_system(self._root)
        if system is None or system.is_busy():
            return None
        cache = Cache() if self._urls else system.cache()
        files = (*cache.files, *filter(None, map(local_path, self._urls)))
        # The copies count too: one that came while the package manager was at work awaits a scan.
        copies = Folder(self._folder).stamp()
        stamps = [stamp(file) for file in files]
        return _digest(system.release(), system.stamp(), stamps, cache.refreshed, copies)

    def read(self, request: Request) -> Result:
        system = host.scanned_system(self._root)
        if system is None:
            problem = host.offer(self._root).unsupported or Problem("system-built-in")
            return unreadable(UnreadableError(problem))
        folder = Folder(self._folder)
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with locked(self._folder, _LONGEST_CHECK):
                folder.load()
                urls = self._urls or system.urls
                result = _Check(self._root, system, urls, folder, request).run()
                folder.save()
                return result
        except OSError as error:
            cause = str(error.strerror)
            problem = Problem("advisories-not-kept", folder=str(self._folder), cause=cause)
            return unreadable(UnreadableError(problem, retryable=True))


class _Check:
    """One reading: downloads, scans if anything changed, and keeps what proved good."""

    def __init__(
        self,
        root: Path,
        system: ScannedSystem,
        urls: Sequence[str],
        folder: Folder,
        request: Request,
    ) -> None:
        self._system, self._folder, self._request = system, folder, request
        self._urls = {key_of(url): url for url in urls}
        self._release = system.release()
        self._machine = f"{root} {self._release.name}"
        self._cache = Cache() if urls else system.cache()
        self._cache_stamps = [stamp(file) for file in self._cache.files]
        self._arrivals: dict[str, Copy] = {}  # new content, which the scan has yet to accept
        self._result = Result(body_hash=request.state.body_hash)
        folder.copies = {key: copy for key, copy in folder.copies.items() if key in self._urls}
        if folder.summary and folder.summary.machine != self._machine:
            folder.summary = None

    def run(self) -> Result:
        self._download()
        packages, last = self._system.stamp(), self._folder.summary
        is_stored = bool(last and last.body_hash == self._request.state.body_hash)
        is_current = bool(last and last.body_hash == self._hash(packages))
        if not (last or self._arrivals or self._folder.copies or self._cache.files):
            self._fail_for_want_of_data()
        elif self._arrivals or not (is_stored and is_current):
            self._scan(packages, is_stored=is_stored)
        summary = self._folder.summary
        if summary is None:
            return self._result
        if summary.refusal:
            self._fail(summary.refusal)
        return replace(self._result, coverage=self._coverage(summary))

    def _download(self) -> None:
        for key, url in self._urls.items():
            if not local_path(url) and (self._request.local_only or self._result.retry_after):
                continue
            try:
                copy = self._folder.download(url, self._request)
            except FetchError as error:
                failed = unreachable(error)
                assert failed.failure
                failure = replace(failed.failure, problem=error.problem.about(redact(url)))
                self._result = replace(
                    self._result,
                    failure=self._result.failure or failure,
                    retry_after=self._result.retry_after or failed.retry_after,
                )
                continue
            kept = self._folder.copies.get(key)
            is_new = kept is None or kept.digest != copy.digest
            (self._arrivals if is_new else self._folder.copies)[key] = copy

    def _scan(self, packages: str, *, is_stored: bool) -> None:
        try:
            was_busy = self._system.is_busy()
            if was_busy and not self._arrivals:
                return self._wait_for_packages()
            found = in_child(
                self._request.cancel,
                scan,
                self._system,
                self._choices(),
                self._folder.findings_file,
                self._machine,
                ended_stored=is_stored,
            )
        except UserError as error:
            if self._has_moved(packages):
                return self._wait_for_packages()
            self._result = replace(self._result, failure=unreadable(error).failure)
            if last := self._folder.summary:  # an empty hash makes the next check scan again
                self._folder.summary = replace(last, body_hash="", doubts=(error.problem,))
            return None
        self._keep_good_files(found)
        if was_busy or self._has_moved(packages):
            return self._wait_for_packages()
        return self._conclude(found, packages)

    def _has_moved(self, packages: str) -> bool:
        return self._system.is_busy() or self._system.stamp() != packages

    def _wait_for_packages(self) -> None:
        """What was stored stands. The source's stamp brings another check when they are done."""
        if self._folder.summary is None:
            self._fail(Problem("packages-busy"))

    def _choices(self) -> list[list[Choice]]:
        files = [[Choice(path, may_be_empty=True)] for path in self._cache.files]
        for key in self._urls:
            copies = filter(None, (self._arrivals.get(key), self._folder.copies.get(key)))
            files.append([Choice(self._folder.file_of(c), c.unpacked_size) for c in copies])
        return files

    def _keep_good_files(self, found: Scan) -> None:
        copies, file_of = self._folder.copies, self._folder.file_of
        for key, url in self._urls.items():
            arrival, kept = self._arrivals.get(key), copies.get(key)
            for copy in filter(None, (arrival, kept)):
                if file_of(copy) in found.sizes:
                    copies[key] = replace(copy, unpacked_size=found.sizes[file_of(copy)])
                    break
                self._fail(found.refused[file_of(copy)].about(redact(url)))
            else:
                copies.pop(key, None)  # with its validators, so that it is downloaded afresh

    def _conclude(self, found: Scan, packages: str) -> None:
        refused = [found.refused[f].about(f) for f in self._cache.files if f in found.refused]
        if not found.entries_read and self._folder.summary is None:
            return self._fail(refused[0]) if refused else self._fail_for_want_of_data()
        doubts = found.doubts
        if refused or len(self._folder.copies) < len(self._urls):
            doubts += (Problem("advisories-incomplete"),)
        elif not found.entries_read:
            doubts += (Problem("advisories-not-cached"),)
        body_hash = self._hash(packages)
        self._folder.summary = Summary(
            self._machine, body_hash, found.packages_read, doubts, next(iter(refused), None)
        )
        if body_hash != self._request.state.body_hash:
            write_atomically(self._folder.findings_file, found.findings, 0o600)
            document = Document(
                self._release.name,
                found.notices,
                extent=Extent.WHOLE,
                trusted_ids=True,
                has_history=False,
            )
            self._result = replace(self._result, document=document, body_hash=body_hash)
        return None

    def _hash(self, packages: str) -> str:
        copies = [(c := self._folder.copies.get(key)) and c.digest for key in self._urls]
        return _digest(__version__, self._machine, packages, copies, self._cache_stamps)

    def _coverage(self, summary: Summary) -> Coverage:
        times = (copy.current for copy in self._folder.copies.values())
        return Coverage(
            self._release.name,
            summary.packages_read,
            min(times, default=self._cache.refreshed),
            self._release.supported_until,
            tuple(filter(None, (self._release.doubt, *summary.doubts))),
        )

    def _fail_for_want_of_data(self) -> None:
        self._fail(
            Problem("advisories-none-yet") if self._urls else Problem("advisories-not-cached")
        )

    def _fail(self, problem: Problem) -> None:
        """The first failure is the one that is shown."""
        failure = self._result.failure or Failure(FailureKind.RETRYABLE, problem)
        self._result = replace(self._result, failure=failure)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
