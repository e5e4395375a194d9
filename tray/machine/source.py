"""A check of one of the machine's sources: downloads its data, and scans if anything changed."""

from dataclasses import dataclass, replace
from itertools import chain

from tray.base.child import in_child
from tray.base.errors import DamagedStoreError, UnreadableError, UserError
from tray.base.files import digest
from tray.fetch import NEVER_RETRY
from tray.fetch.urls import local_path
from tray.i18n.problem import Problem, several
from tray.machine.cache import DataCache
from tray.machine.inputs import CacheContents, ScanInputStamps
from tray.machine.scan import ScanOutput, scan
from tray.machine.target import ScanTarget
from tray.model.checks import CheckResult, Failure, FailureKind, SourceCheckInput, unreadable
from tray.profile.profile import Profile
from tray.store.records import MachineSourceState
from tray.systems.interface import DataFile


@dataclass(frozen=True)
class ScanResult(CheckResult):
    """The result of checking one of the machine's sources, with the scan's output if one ran.

    A `scan` may come with a download `failure`, if it read a kept copy. With `needs_download`, a
    scan that could ask no server has found that we lack some data.
    """

    scan: ScanOutput | None = None
    needs_download: bool = False


class MachineSource:
    """The Source that checks this machine, by downloading data and scanning the packages."""

    def __init__(self, profile: Profile, state: MachineSourceState) -> None:
        self._target = ScanTarget.of(profile, state)
        self._state = state
        self._store = profile.store.path
        self._result = ScanResult()

    def address(self) -> str | None:
        try:
            urls = [download.url for download in self._target.cache().downloads.values()]
        except UnreadableError:  # the root may be away for a moment, which is no failed download
            urls = list(chain(*self._target.mirrors.values()))
        return next((url for url in urls if not local_path(url)), None)

    def stamp(self) -> str | None:
        try:
            current = self._target.current()
        except UnreadableError as error:
            return digest(error.problem)
        return None if current.is_busy else digest(current.stamps)

    def read(self, request: SourceCheckInput) -> CheckResult:
        """Downloads the data that is due, and scans if the data or the packages have changed.

        Only a scan can tell that a program needs more data, which then takes a second round.
        """
        result, scan = self._read(request), self._result.scan
        if scan and request.local_only and self._lacks_package_list():
            result = replace(result, needs_download=True)
        if not scan or {*scan.evidence.wanted} == {*self._target.wanted}:
            return result
        self._target = replace(self._target, wanted=scan.evidence.wanted)
        again = self._read(request, only_on_demand=True)
        if request.local_only and any(not file.path for file in self._on_demand_files()):
            return replace(again, needs_download=True)
        return replace(
            again,
            failure=result.failure or again.failure,
            retry_after=result.retry_after or again.retry_after,
        )

    def _lacks_package_list(self) -> bool:
        """Whether a package list has no copy yet, as after the user has added a repository.

        It is false after a failed download, which has its own next attempt.
        """
        cache = self._target.cache()
        lists = (each for each in cache.downloads.values() if each.list_name)
        return not self._state.schedule.failures and not all(cache.file_of(f).path for f in lists)

    def _on_demand_files(self) -> list[DataFile]:
        return [file for file in self._target.current().all_files if file.on_demand]

    def _read(self, request: SourceCheckInput, *, only_on_demand: bool = False) -> ScanResult:
        cache = self._target.cache()  # it raises before any request if there is nothing to judge
        try:
            with cache.opened():
                result = self._check(cache, request, only_on_demand=only_on_demand)
        except OSError as error:
            cause = str(error.strerror)
            problem = Problem("advisories-not-kept", folder=str(cache.folder), cause=cause)
            return ScanResult(Failure(FailureKind.RETRYABLE, problem))
        return replace(
            result, failure=result.failure or cache.refusal(local_only=request.local_only)
        )

    def _check(
        self, cache: DataCache, request: SourceCheckInput, *, only_on_demand: bool
    ) -> ScanResult:
        if any(entry.arrival for entry in cache.entries.values()):
            self._scan(cache, request)  # first, since an address with an arrival is not asked again
        retry = NEVER_RETRY if self._state.schedule.failures else None
        downloaded = cache.refresh(request, retry, only_on_demand=only_on_demand)
        current, failure = self._target.current(cache), downloaded.failure
        if not (self._is_judged(current) or self._result.scan_failure):
            self._scan(cache, request)
        was_read = self._state.evidence and self._state.evidence.dates
        has_data = cache.downloads or was_read or any(file.path for file in current.all_files)
        if not (has_data or current.is_unsupported):
            failure = Failure(FailureKind.RETRYABLE, Problem("advisories-not-cached"))
        # No stamp is noted for a scan that had to wait, so the next look at the machine repeats it.
        current = self._target.current(cache)
        stamp = (
            digest(current.stamps) if self._is_judged(current) or self._result.scan_failure else ""
        )
        return replace(
            self._result, failure=failure, retry_after=downloaded.retry_after, stamp=stamp
        )

    def _is_judged(self, current: ScanInputStamps) -> bool:
        if self._result.scan:
            return current.is_judged_by(self._result.scan.evidence)
        evidence = self._state.evidence
        if evidence is None or evidence.coverage.failures or not current.is_judged_by(evidence):
            return False
        return evidence.fingerprint == current.fingerprint()

    def _scan(self, cache: DataCache, request: SourceCheckInput) -> None:
        """Runs a scan in a child process, and applies its outcome to the cache and the result.

        Nothing is judged while a package manager is at work, and the verdict says so.
        """
        before = self._target.current(cache)
        if before.is_busy:
            return
        found: ScanOutput | UserError
        try:
            copies = CacheContents(cache.folder, cache.entries)
            task = self._state.name, self._state.evidence, self._store, self._target.publishers()
            found = in_child(request.cancel, scan, *task, before, copies, request.now)
        except DamagedStoreError:
            raise
        except UserError as error:
            found = error
        after = self._target.current(cache)
        if after.is_busy or after.packages_stamp != before.packages_stamp:
            return
        if isinstance(found, UserError):
            self._result = replace(self._result, scan_failure=unreadable(found).failure)
            return
        cache.settle(found.contents, found.refused, request.now)
        cache.keep_extracts(found.extracts)
        problem = several(found.evidence.coverage.failures)
        failure = Failure(FailureKind.RETRYABLE, problem) if problem else None
        self._result = ScanResult(scan_failure=failure, scan=found)
