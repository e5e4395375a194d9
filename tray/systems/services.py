"""Asks systemd which services run, and works out which files each uses. It needs no root."""

import getpass
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tray.model.plans import Step, StepPhase
from tray.model.restarts import RestartScope
from tray.systems.installation import answer_of, boot_time, optional_text

RESTART_SERVICES = ("systemctl", "restart")
_NAME = re.compile(r"\w[\w@:.\\-]*", re.ASCII)
# Restarting one of these would end a session, or cut the network that the user works over.
_VITAL = re.compile(
    r"dbus.*|gdm3?|sddm|lightdm|lxdm|xdm|greetd|display-manager|NetworkManager|wpa_supplicant.*|iwd"
    r"|systemd-logind|(?:serial-|console-|container-)?getty.*|user@.*"
)
_START_TICKS = 19  # the start time's place in /proc/PID/stat, counted from after the name


class Service(NamedTuple):
    """A running systemd service.

    `program` is the program that its unit starts, and `needs` is what it takes to restart it.
    """

    name: str
    pid: int
    program: str
    needs: RestartScope


def running_services(root: Path) -> list[Service]:
    """Returns the services that systemd is running, sorted by name.

    A transient unit is left out, since it is somebody's job and can't be started again.
    """
    command = ["systemctl", "show", "--state=running", "--type=service"]
    command += ["--property=Id,MainPID,ExecStart,Transient,RefuseManualStop", "*"]
    answer = answer_of(command) if os.path.isdir(root / "run/systemd/system") else None
    services = []
    for block in answer.stdout.split("\n\n") if answer else ():
        fields = dict(re.findall(r"(?m)^(\w+)=(.*)", block))
        name, pid = fields.get("Id", "").removesuffix(".service"), fields.get("MainPID", "")
        if _NAME.fullmatch(name) and pid.isdecimal() and fields.get("Transient") != "yes":
            program = "".join(re.findall(r"path=(\S+)", fields.get("ExecStart", ""))[:1])
            is_fixed = fields.get("RefuseManualStop") == "yes"
            needs = RestartScope.COMPUTER if is_fixed else _needs(name, root)
            services.append(Service(name, int(pid), program, needs))
    return sorted(services)


def files_replaced_since_start(service: Service) -> list[str]:
    """Returns the service's programs and libraries that were replaced after it started.

    Only root may see what a service has loaded, so this goes by the libraries that its programs
    need, and misses plugins. A file's ctime tells when it was installed, since packages keep the
    mtime.
    """
    replaced, folder = list[str](), Path("/proc", str(service.pid))
    with suppress(OSError, ValueError, IndexError):  # the process has just ended
        ticks = int((folder / "stat").read_bytes().rpartition(b")")[2].split()[_START_TICKS])
        started = boot_time().timestamp() + ticks / os.sysconf("SC_CLK_TCK")
        # The unit may start a script or a wrapper, which has then run the real program.
        programs = {service.program, optional_text(folder, "cmdline").partition("\0")[0]}
        for path in _with_libraries(filter(os.path.isabs, programs)):
            with suppress(OSError):
                replaced += [path] * (os.stat(path).st_ctime > started)
    return replaced


def restart_step(names: Iterable[str]) -> Step:
    return Step("systemd", StepPhase.RESTART, (*RESTART_SERVICES, *filter(_NAME.fullmatch, names)))


def _needs(name: str, root: Path) -> RestartScope:
    if name == f"user@{os.getuid()}":
        outlives_logout = os.path.exists(root / "var/lib/systemd/linger" / getpass.getuser())
        return RestartScope.COMPUTER if outlives_logout else RestartScope.SESSION
    return RestartScope.COMPUTER if _VITAL.fullmatch(name) else RestartScope.SERVICES


def _with_libraries(programs: Iterable[str]) -> Iterator[str]:
    """Yields each program, and the libraries that ldd lists for it.

    ldd is run only on files that root owns, since it may run code from the file, and a process can
    give itself any name.
    """
    for program in map(os.path.realpath, programs):
        yield program
        is_trusted = os.path.isfile(program) and os.stat(program).st_uid == 0
        if answer := answer_of(["ldd", program]) if is_trusted else None:
            yield from map(os.path.realpath, re.findall(r"(/\S+) \(0x", answer.stdout))
