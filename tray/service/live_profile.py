"""Keeps a long-running process's profile open, and in step with config.toml."""

import logging
from collections.abc import Callable

from tray.config.reading import load_settings
from tray.config.settings import Settings
from tray.errors import ConfigError, StoreError
from tray.files import Stamp, stamp
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.profile.profile import Clock, Profile

log = logging.getLogger(__name__)


class ProfileKeeper:
    def __init__(self, paths: Paths, clock: Clock, luck: Callable[[], float]) -> None:
        self.config_problem: str | None = None
        self._paths = paths
        self._clock = clock
        self._luck = luck
        self._profile: Profile | None = None
        self._settings: Settings | None = None
        self._config_stamp: tuple[Stamp, bool] | None = None

    @property
    def is_stale(self) -> bool:
        return bool(self._profile and self._profile.store.replaced)

    def profile(self) -> Profile:
        """Opens it if need be. Raises StoreError."""
        if self._profile is None:
            try:
                store = open_store(self._paths)
            except ConfigError as error:  # bentoo-tray's settings could not be saved
                raise StoreError(str(error)) from error
            profile = Profile(self._paths, store, self._clock, self._luck)
            try:
                self._adopt_config(profile)
            except BaseException:
                store.close()
                raise
            self._profile = profile
        return self._profile

    def reload(self) -> None:
        self._adopt_config(self.profile())

    def close(self) -> None:
        profile, self._profile = self._profile, None
        if profile:
            profile.store.close()

    def _adopt_config(self, profile: Profile) -> None:
        """While the config is broken, the last good settings stay in force."""
        path = self._paths.config
        if (current := (stamp(path), path.is_symlink())) != self._config_stamp:
            self._config_stamp = current
            try:
                self._settings, self.config_problem = load_settings(path), None
                for warning in self._settings.warnings:
                    log.warning("%s: %s", path, warning)
            except ConfigError as error:
                log.error("%s", error)
                self.config_problem = str(error).removeprefix(f"{path.parent}/")
        profile.adopt(self._settings or profile.last_good_settings())
