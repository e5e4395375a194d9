"""The user's pause, and the times that servers asked us to wait for."""

from datetime import UTC, datetime

from tray.store.database import Database
from tray.store.records import Pause

_PAUSE = "pause"
_TOTAL_PAUSE = "total pause"
_QUIET_LIFTED = "quiet hours lifted"
_HOST = "host "


class Deadlines:
    """Stores when a pause, a lifting of the quiet hours, and each server's Retry-After end."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def paused(self, now: datetime) -> Pause | None:
        running = self._running(now)
        until = running.get(_TOTAL_PAUSE) or running.get(_PAUSE)
        return Pause(until, _TOTAL_PAUSE in running) if until else None

    def pause(self, now: datetime, pause: Pause) -> None:
        with self._database.transaction():
            self.resume()
            self._set(_TOTAL_PAUSE if pause.total else _PAUSE, now, pause.until)

    def resume(self) -> None:
        self._database.write("DELETE FROM deadlines WHERE name IN (?, ?)", (_PAUSE, _TOTAL_PAUSE))

    def lift_quiet(self, now: datetime, until: datetime) -> None:
        self._set(_QUIET_LIFTED, now, until)

    def is_quiet_lifted(self, now: datetime) -> bool:
        return _QUIET_LIFTED in self._running(now)

    def retry_afters(self, now: datetime) -> dict[str, datetime]:
        """Returns each host that must not be contacted yet, with the time when it may be."""
        running = self._running(now).items()
        return {name.removeprefix(_HOST): end for name, end in running if name.startswith(_HOST)}

    def set_retry_after(self, host: str, now: datetime, until: datetime) -> None:
        self._set(_HOST + host, now, max(until, self.retry_afters(now).get(host, until)))

    def _set(self, name: str, now: datetime, until: datetime) -> None:
        with self._database.transaction():
            self._database.write("DELETE FROM deadlines WHERE until <= ?", (now.timestamp(),))
            self._database.write(
                "REPLACE INTO deadlines VALUES (?, ?, ?)",
                (name, now.timestamp(), until.timestamp()),
            )

    def _running(self, now: datetime) -> dict[str, datetime]:
        query = "SELECT name, since, until FROM deadlines WHERE until > ?"
        running = {}
        for name, since, until in self._database.rows(query, (now.timestamp(),)):
            with self._database.decoding():
                # If the clock was set back, the wait starts again instead of growing by the jump.
                jump = max(since - now.timestamp(), 0)
                running[name] = datetime.fromtimestamp(until - jump, UTC)
            if jump > 1:
                self._set(name, now, running[name])
        return running
