"""Asks fwupd over the system bus. None of these calls prompts the user or uses the network."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jeepney import AuthenticationError, DBusAddress, DBusErrorResponse, new_method_call
from jeepney.io.blocking import DBusConnection, open_dbus_connection
from jeepney.wrappers import unwrap_msg

from tray.base.text import one_line
from tray.systems.fwupd.answer import Device, FwupdReply
from tray.systems.installation import is_this_machine

SOCKET = "run/dbus/system_bus_socket"
_FWUPD = DBusAddress("/", "org.freedesktop.fwupd", "org.freedesktop.fwupd")
_TIMEOUT = 30  # seconds, since the first call starts the daemon
_NOTHING = ("org.freedesktop.fwupd.NothingToDo", "org.freedesktop.fwupd.NotSupported")
# fwupd hides a release that needs a feature which the client lacks, so these are fwupdmgr's.
# Bit 7 shows the devices that are blocked just now. Bit 8, which allows a prompt, is left out.
_FEATURES = sum(1 << bit for bit in (0, 1, 2, 3, 4, 5, 6, 7, 9))
_UPDATABLE, _NEEDS_POWER, _LISTED, _NEEDS_REBOOT = 1 << 1, 1 << 3, 1 << 5, 1 << 8
_NEEDS_SHUTDOWN, _BLOCKED, _AFFECTS_ENCRYPTION = 1 << 17, 1 << 37, 1 << 45
_REBOOT_PENDING = 4
_DOWNLOADED = 1  # the type of a remote whose metadata has to be refreshed
_NEVER = 2**64 - 1

Fields = dict[str, Any]


def ask(root: Path, now: datetime) -> FwupdReply | None:
    """Asks fwupd for its devices and their updates. Returns None if any call fails."""
    address = "SYSTEM" if is_this_machine(root) else f"unix:path={root / SOCKET}"
    try:
        with open_dbus_connection(address) as bus:
            _call(bus, "SetFeatureFlags", "t", _FEATURES)
            remotes = [each for each in _records(bus, "GetRemotes") if each.get("Enabled")]
            devices = [each for each in _records(bus, "GetDevices") if each.get("Version")]
            found = tuple(_device(bus, each, now) for each in devices)
            return FwupdReply(now, True, _metadata_date(remotes, now), found)
    except (OSError, ValueError, LookupError, TypeError, AuthenticationError, DBusErrorResponse):
        return None


def _call(bus: DBusConnection, method: str, signature: str | None = None, *body: object) -> Any:
    call = new_method_call(_FWUPD, method, signature, body)
    return unwrap_msg(bus.send_and_get_reply(call, timeout=_TIMEOUT))


def _records(bus: DBusConnection, method: str, *device: str) -> Iterator[Fields]:
    """Calls a method that lists records, and returns each as a dict.

    fwupd gives an error in place of an empty list, so that error counts as no records.
    """
    try:
        (records,) = _call(bus, method, "s" if device else None, *device)
    except DBusErrorResponse as error:
        if error.name not in _NOTHING:
            raise
        records = []
    return ({key: value for key, (_type, value) in each.items()} for each in records)


def _device(bus: DBusConnection, fields: Fields, now: datetime) -> Device:
    """Builds a `Device` from fwupd's fields, with the issues of all its waiting releases.

    The newest release may name no issue, and still has the fixes of those before it.
    """
    flags = fields.get("Flags", 0)
    is_updatable = bool(flags & (_UPDATABLE | _BLOCKED))
    releases = list(_records(bus, "GetUpgrades", fields["DeviceId"])) if is_updatable else []
    issues = {one_line(issue, 80) for each in releases for issue in each.get("Issues", ())}
    return Device(
        fields["DeviceId"],
        one_line(fields.get("Name", ""), 80) or "Device",
        one_line(fields["Version"], 80),
        now,
        one_line(fields.get("Vendor", ""), 80),
        one_line(fields.get("Summary", ""), 200),
        is_listed=is_updatable and bool(flags & _LISTED),
        is_pending=fields.get("UpdateState") == _REBOOT_PENDING,
        needs_power=bool(flags & _NEEDS_POWER),
        needs_restart=bool(flags & (_NEEDS_REBOOT | _NEEDS_SHUTDOWN)),
        affects_encryption=bool(flags & _AFFECTS_ENCRYPTION),
        error=one_line(fields.get("UpdateError", ""), 300),
        newest=one_line(releases[0]["Version"], 80) if releases else None,
        issues=tuple(sorted(issues - {""})),
    )


def _metadata_date(remotes: list[Fields], now: datetime) -> datetime | None:
    """Returns the date of the oldest metadata, or None if some or all of it is missing.

    A remote that is a file on this machine counts as current.
    """
    times = [r.get("ModificationTime", _NEVER) for r in remotes if r.get("Type") == _DOWNLOADED]
    if not remotes or _NEVER in times:
        return None
    return datetime.fromtimestamp(min(times), UTC) if times else now
