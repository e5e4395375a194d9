"""Where a user's files are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs


@dataclass(frozen=True)
class Paths:
    config_home: Path
    state_home: Path

    @classmethod
    def of_user(cls) -> Self:
        return cls(platformdirs.user_config_path(), platformdirs.user_state_path())

    @property
    def config(self) -> Path:
        return self.config_home / "notice-tray/config.toml"

    @property
    def state(self) -> Path:
        return self.state_home / "notice-tray/state.sqlite3"
