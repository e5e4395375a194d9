"""Picks the proxy that the environment names for a host."""

import ipaddress
from contextlib import suppress
from urllib.parse import quote

from requests.utils import get_environ_proxies

from tray.fetch.urls import Origin, split_userinfo


def proxies_for(origin: Origin) -> dict[str, str]:
    """The `proxies` argument for requests. This scans the environment, so keep the answer."""
    named = get_environ_proxies(f"https://{origin}/")
    proxy = named.get("https") or named.get("all")
    if not proxy or _is_exempt_address(origin, named.get("no", "")):
        return {}
    address, login = split_userinfo(proxy if "://" in proxy else f"http://{proxy}")
    scheme, _, host = address.partition("://")
    if scheme == "socks":  # GNOME's spelling, which requests rejects
        scheme = "socks5h"
    # People leave a "/" or "#" in a password unescaped, and requests would misread the host.
    userinfo = ":".join(quote(part, safe="") for part in login) + "@" if login else ""
    return {"https": f"{scheme}://{userinfo}{host}"}


def _is_exempt_address(origin: Origin, no_proxy: str) -> bool:
    """The forms of no_proxy that requests doesn't read: an address with a port, an IPv6 network."""
    for entry in map(str.strip, no_proxy.split(",")):
        with suppress(ValueError):
            if entry == str(origin) or (
                ipaddress.ip_address(origin.host) in ipaddress.ip_network(entry, strict=False)
            ):
                return True
    return False
