"""Tells a long-running process when to look at the config and the store again."""

import logging
from contextlib import suppress

from inotify_simple import INotify, flags

from tray.base.loop import Call, Loop
from tray.profile.paths import Paths

log = logging.getLogger(__name__)
_OF_A_FILE = flags.MODIFY | flags.ATTRIB | flags.MOVE_SELF | flags.DELETE_SELF
_OF_A_FOLDER = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO


class FileWatch:
    """Calls `changed` when the config file or the store changes on disk.

    If the system has no inotify watches left, changes are only found by the next tick.
    """

    def __init__(self, loop: Loop, paths: Paths, changed: Call) -> None:
        self._paths = paths
        self._changed = changed
        self._watches: INotify | None = None
        try:
            self._watches = INotify()
        except OSError as error:
            log.warning("files can't be watched: %s", error.strerror)
        else:
            loop.when_readable(self._watches.fileno(), self._drain)

    def renew(self) -> None:
        """Sets the watches again, since a watch ends when its file is replaced.

        The config's folder is watched too, to notice a new file.
        """
        config = self._paths.config
        with suppress(OSError):
            config.parent.mkdir(parents=True, exist_ok=True)
        wanted = {config: _OF_A_FILE, config.parent: _OF_A_FOLDER, self._paths.state: _OF_A_FILE}
        for path, events in wanted.items():
            if self._watches:
                with suppress(OSError):
                    self._watches.add_watch(path, events)

    def close(self) -> None:
        watches, self._watches = self._watches, None
        if watches:
            watches.close()

    def _drain(self) -> None:
        if self._watches and self._watches.read(timeout=0):
            self._changed()


# Timers stand still during suspend and know nothing of clock changes, so none is long: every
# tick reads the wall clock again.
TICK_SECONDS = 40.0
SETTLE_SECONDS = 0.2  # an editor may empty a file before it writes it
