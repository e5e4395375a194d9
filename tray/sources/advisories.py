"""This machine's advisories: downloads them, and scans if they or the packages have changed."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tray.base.child import in_child
from tray.base.errors import DamagedStoreError, UnreadableError, UserError
from tray.base.files import digest
from tray.fetch.urls import local_path
from tray.i18n.problem import Problem
from tray.machine.copies import Copy, KeptCopies
from tray.machine.present import CurrentStamps
from tray.machine.scan import Scan, scan
from tray.machine.watch import ScanTarget
from tray.sources.downloads import download, with_copies
from tray.sources.source import Failure, FailureKind, Request, Result, unreadable
from tray.store.records import FeedState


class AdvisorySource:
    def __init__(self, watch: ScanTarget, store: Path) -> None:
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
        return with_copies(copies, _Check(self._watch, self._store, copies, request).run, request)


class _Check:
    def __init__(
        self, watch: ScanTarget, store: Path, copies: KeptCopies, request: Request
    ) -> None:
        self._watch, self._store, self._copies, self._request = watch, store, copies, request
        self._result = Result()

    def run(self) -> Result:
        if any(each.arrival for each in self._copies.downloads.values()):
            self._scan()  # first, or a bad download could take the place of a good one
        downloaded = download(self._copies, self._request, _is_daily, {})
        self._result = replace(
            downloaded, scan=self._result.scan, scan_failure=self._result.scan_failure
        )
        present = self._watch.present(self._copies)
        if not self._is_judged(present) and not self._result.scan_failure:
            self._scan()
        was_read = self._request.state.local.evidence and self._request.state.local.evidence.dates
        if not (self._copies.urls or was_read or any(file.path for file in present.files)):
            failure = Failure(FailureKind.RETRYABLE, Problem("advisories-not-cached"))
            self._result = replace(self._result, failure=failure)
        # No stamp is noted for a scan that had to wait, so the next look at the machine repeats it.
        present = self._watch.present(self._copies)
        is_done = self._is_judged(present) or self._result.scan_failure
        return replace(self._result, stamp=digest(present.stamps) if is_done else "")

    def _is_judged(self, present: CurrentStamps) -> bool:
        if self._result.scan:
            return present.is_judged_by(self._result.scan.evidence)
        evidence = self._request.state.local.evidence
        if evidence is None or evidence.failure or not present.is_judged_by(evidence):
            return False
        return evidence.fingerprint == present.system.fingerprint()

    def _scan(self) -> None:
        """Nothing is judged while the package manager is at work, and the verdict says so."""
        present, request = self._watch.present(self._copies), self._request
        evidence = request.state.local.evidence
        if present.is_busy:
            return
        found: Scan | UserError
        try:
            task = request.state.name, self._store, present, self._copies.choices(), evidence
            found = in_child(request.cancel, scan, *task, request.now)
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


def _is_daily(copy: Copy) -> bool:
    """Debian's per-release file is large, and may come whole every time."""
    return bool(copy.contents and copy.contents.is_undated)
