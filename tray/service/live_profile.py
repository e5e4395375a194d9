"""Keeps a long-running process's profile open and in step with config.toml, or says why not."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from tray.base.errors import ConfigError, StoreError
from tray.base.files import Stamp, stamp
from tray.config.settings import Settings
from tray.i18n.problem import Problem
from tray.machine.following import follow_settings
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.profile.profile import Clock, Profile

log = logging.getLogger(__name__)
_BACKOFF = timedelta(minutes=5)
_TIMEOUT = 4  # seconds; a store that is busy for longer is shown as a problem


class LiveProfile:
    """Holds the open profile, reopening its store and rereading its config when they change."""

    def __init__(self, paths: Paths, clock: Clock, random: Callable[[], float]) -> None:
        self.config_problem: Problem | None = None
        self._paths = paths
        self._clock = clock
        self._random = random
        self._profile: Profile | None = None
        self._settings: Settings | None = None
        self._config_stamp: tuple[Stamp, bool] | None = None
        self._has_been_open = False
        self._needs_repair = False

    @property
    def is_stale(self) -> bool:
        return bool(self._profile and self._profile.store.replaced)

    def profile(self) -> Profile:
        """Returns the profile, opening it first if need be. Raises StoreError."""
        if self.is_stale:
            self.close()
        if self._profile is None:
            try:
                store = open_store(self._paths, timeout=_TIMEOUT, repair=self._needs_repair)
            except ConfigError as error:  # bentoo-tray's settings could not be saved
                raise StoreError(error.problem) from error
            except StoreError as error:
                if self._has_been_open and error.problem.code == "store-too-new":
                    raise StoreError(Problem("restart-needed")) from error
                raise
            self._needs_repair = False
            profile = Profile(self._paths, store, self._clock, self._random)
            try:
                self._read_config(profile)
                self._adopt(profile)
            except BaseException:
                store.close()
                raise
            self._profile, self._has_been_open = profile, True
        return self._profile

    def reload(self) -> None:
        profile = self.profile()
        profile.store.refuse_if_upgraded()
        self._read_config(profile)
        if (self._settings and self._settings is not profile.settings) or profile.is_out_of_step:
            self._adopt(profile)
        follow_settings(profile)  # again, in case the store failed it the first time

    def close(self, *, to_repair: bool = False) -> None:
        # If the damaged file has been replaced, another process has already repaired it.
        self._needs_repair |= to_repair and not self.is_stale
        profile, self._profile = self._profile, None
        if profile:
            profile.store.close()

    def _adopt(self, profile: Profile) -> None:
        """Applies the settings. While the config is broken, the last good ones stay in force."""
        profile.adopt(self._settings or profile.last_good_settings())
        follow_settings(profile)

    def _read_config(self, profile: Profile) -> None:
        path = self._paths.config
        if (current := (stamp(path), path.is_symlink())) == self._config_stamp:
            return
        try:
            self._settings, self.config_problem = profile.read_settings(), None
            for warning in self._settings.warnings:
                log.warning("%s: %s", path, warning)
        except ConfigError as error:
            log.error("%s", error)
            cause = error.problem.arguments.get("problem")  # without the whole path in front
            self.config_problem = (
                cause.about(path.name) if isinstance(cause, Problem) else error.problem
            )
        self._config_stamp = current


class StoreOutage:
    """Tracks a period in which the store can't be used.

    `problem` is set while the outage lasts. `tell` is called once for each distinct problem.
    """

    def __init__(self, tell: Callable[[Problem], None]) -> None:
        self.problem: Problem | None = None
        self.result_lost_at: datetime | None = None
        self._tell = tell
        self._told: set[Problem] = set()

    def begin(self, error: StoreError) -> None:
        self.problem = error.problem
        if self.problem not in self._told:
            self._told.add(self.problem)
            log.error("%s", self.problem)
            self._tell(self.problem)

    def end_after_backoff(self, now: datetime) -> None:
        """Ends the outage, unless a check's result was lost within the backoff time.

        A lost result leaves its feed due, and the feed's server must not be asked at every tick.
        """
        if self.result_lost_at is None or abs(now - self.result_lost_at) >= _BACKOFF:
            self.problem = None
