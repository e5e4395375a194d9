"""Whether the state of the network holds a scheduled check back. Pure."""

import ipaddress
from dataclasses import dataclass

from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem


@dataclass(frozen=True)
class Network:
    """The defaults are also what an unknown state counts as."""

    online: bool = True
    metered: bool = False


def reason_to_wait(url: str | None, network: Network, *, skip_metered: bool) -> Problem | None:
    origin = https_origin(url or "")
    if origin is None or _is_loopback(origin.host):
        return None
    if not network.online:
        return Problem("offline")
    return Problem("metered") if network.metered and skip_metered else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
