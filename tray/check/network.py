"""Whether the state of the network holds a scheduled check back. Pure."""

import ipaddress
from dataclasses import dataclass

from tray.fetch.urls import https_origin


@dataclass(frozen=True)
class Network:
    """The defaults are also what an unknown state counts as."""

    online: bool = True
    metered: bool = False


def reason_to_wait(url: str, network: Network, *, skip_metered: bool) -> str | None:
    origin = https_origin(url)
    if origin is None or _is_loopback(origin.host):
        return None
    if not network.online:
        return "the computer is offline"
    return "the connection is metered" if network.metered and skip_metered else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
