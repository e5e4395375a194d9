"""This machine's advisories: downloads them, and scans if they or the packages have changed."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from tray.child import in_child
from tray.errors import DamagedStoreError, UnreadableError, UserError
from tray.fetch import NEVER_RETRY, Fetched, FetchError, Validators, fetch
from tray.fetch.urls import local_path, redact
from tray.machine.copies import KeptCopies
from tray.machine.present import Present, Watch
from tray.machine.scan import Scan, scan
from tray.problem import Problem
from tray.sources.source import Failure, FailureKind, Request, Result, unreachable, unreadable
from tray.stamps import digest
from tray.store.records import FeedState

MAX_DOWNLOAD = 128 * 2**20
_TIMEOUT = 600


class AdvisorySource:
    def __init__(self, watch: Watch, store: Path) -> None:
        self._watch = watch
        self._store = store

    def address(self, state: FeedState) -> str | None:
        with suppress(UnreadableError):
            urls = self._watch.urls or self._watch.system().urls
            return next((url for url in urls if not local_path(url)), None)
        return None

    def stamp(self) -> str | None:
        try:
            present = self._watch.present()
        except UnreadableError as error:
            return digest(error.problem)
        return None if present.is_busy else digest(present.stamps)

    def read(self, request: Request) -> Result:
        self._watch.system()  # one that is not supported asks no server
        copies = self._watch.copies()
        try:
            with copies.opened():
                return _Check(self._watch, self._store, copies, request).run()
        except OSError as error:
            cause = str(error.strerror)
            problem = Problem("advisories-not-kept", folder=str(copies.folder), cause=cause)
            return unreadable(UnreadableError(problem, retryable=True))


class _Check:
    def __init__(self, watch: Watch, store: Path, copies: KeptCopies, request: Request) -> None:
        self._watch, self._store, self._copies, self._request = watch, store, copies, request
        self._result = Result()

    def run(self) -> Result:
        downloads = self._copies.downloads
        if any(download.arrival for download in downloads.values()):
            self._scan()  # first, or a bad download could take the place of a good one
        for origin in (origin for origin, each in downloads.items() if not each.arrival):
            self._download(origin)
        present = self._watch.present(self._copies)
        if not self._is_judged(present) and not self._result.scan_failure:
            self._scan()
        for origin, url in self._copies.urls.items():
            if (refusal := downloads[origin].refusal) and self._concerns(url):
                self._fail(refusal.about(redact(url)))
        evidence = self._result.scan.evidence if self._result.scan else None
        evidence = evidence or self._request.state.local.evidence
        if not (present.files or (evidence and evidence.dates)):
            self._fail(Problem("advisories-not-cached"))
        # No stamp is noted for a scan that had to wait, so the next look at the machine repeats it.
        present = self._watch.present(self._copies)
        is_done = self._is_judged(present) or self._result.scan_failure
        return replace(self._result, stamp=digest(present.stamps) if is_done else "")

    def _concerns(self, url: str) -> bool:
        return bool(local_path(url)) or not self._request.local_only

    def _is_judged(self, present: Present) -> bool:
        if self._result.scan:
            return present.is_judged_by(self._result.scan.evidence)
        evidence = self._request.state.local.evidence
        if evidence is None or evidence.failure or not present.is_judged_by(evidence):
            return False
        return evidence.fingerprint == present.system.fingerprint()

    def _download(self, origin: str) -> None:
        url, download = self._copies.urls[origin], self._copies.downloads[origin]
        if local_path(url):
            if not (self._copies.local_change(origin) or download.refusal):
                return
        elif self._request.local_only or self._result.retry_after:
            return
        try:
            self._copies.refresh(origin, self._fetch, self._request.now)
        except FetchError as error:
            failed = unreachable(error)
            assert failed.failure
            self._fail(error.problem.about(redact(url)), failed.failure.kind)
            self._result = replace(self._result, retry_after=failed.retry_after)

    def _fetch(self, url: str, file: BinaryIO, validators: Validators | None) -> Fetched:
        return fetch(
            url,
            into=file,
            validators=validators,
            retry=NEVER_RETRY if self._request.state.schedule.failures else None,
            timeout=_TIMEOUT,
            max_size=MAX_DOWNLOAD,
            cancel=self._request.cancel,
            session=self._request.session,
        )

    def _scan(self) -> None:
        """Nothing is judged while the package manager is at work, and the verdict says so."""
        present, request = self._watch.present(self._copies), self._request
        evidence = request.state.local.evidence
        if present.is_busy:
            return
        found: Scan | UserError
        try:
            is_same = evidence is None or evidence.machine == present.machine
            task = request.state.name, self._store, present, self._copies, request.now
            found = in_child(request.cancel, scan, *task, is_same=is_same)
        except DamagedStoreError:
            raise
        except UserError as error:
            found = error
        after = self._watch.present(self._copies)
        if after.is_busy or after.packages_stamp != present.packages_stamp:
            return
        if isinstance(found, UserError):
            self._result = replace(self._result, scan_failure=unreadable(found).failure)
            return
        self._copies.settle(found.contents, found.refused, request.now)
        problem = found.evidence.failure
        failure = Failure(FailureKind.RETRYABLE, problem) if problem else None
        self._result = replace(self._result, scan=found, scan_failure=failure)

    def _fail(self, problem: Problem, kind: FailureKind = FailureKind.RETRYABLE) -> None:
        """The first failure is the one that is shown."""
        self._result = replace(self._result, failure=self._result.failure or Failure(kind, problem))
