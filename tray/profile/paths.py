"""Where a user's files are."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Paths:
    """The locations of one user's config, store and locks."""

    home: Path
    config_home: Path
    state_home: Path
    data_home: Path

    @classmethod
    def of_user(cls) -> Self:
        return cls(
            Path.home(),
            platformdirs.user_config_path(),
            platformdirs.user_state_path(),
            platformdirs.user_data_path(),
        )

    @classmethod
    def under(cls, folder: Path) -> Self:
        return cls(folder, folder / "config", folder / "state", folder / "data")

    @property
    def config(self) -> Path:
        return self.config_home / "notice-tray/config.toml"

    @property
    def state(self) -> Path:
        return self.state_home / "notice-tray/state.sqlite3"

    def copies_of(self, kind: str) -> Path:
        """Returns the folder with the last good copies of a built-in source's downloads."""
        return self.state.with_name(str(kind))

    @property
    def announcing_lock(self) -> Path:
        """The lock held while a notification is sent, so that two notifiers can't both send it."""
        return self.state.with_name("announcing.lock")

    @property
    def hook_lock(self) -> Path:
        """The lock held while the `on_notice` program runs."""
        return self.state.with_name("hook.lock")

    @property
    def checking_lock(self) -> Path:
        """The lock held by the `check` command, so that a notifier can wait for its whole batch."""
        return self.state.with_name("checking.lock")

    @property
    def store_marker(self) -> Path:
        """The file that records that there has been a store.

        It lies outside the store's folder, so as to outlive that folder.
        """
        return self.data_home / f"notice-tray/had-store-{zlib.crc32(bytes(self.state)):08x}"
