"""Picks the proxy that the environment names for a host."""

import ipaddress
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

from tray.fetch.urls import Origin


def proxy_for(origin: Origin) -> str | None:
    proxies = getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or proxy_bypass(str(origin)) or _in_networks(origin.host, proxies.get("no", "")):
        return None
    scheme, separator, rest = proxy.rpartition("://")
    if scheme == "socks":  # GNOME's spelling
        return f"socks5h://{rest}"
    return proxy if separator else f"http://{proxy}"


def _in_networks(host: str, no_proxy: str) -> bool:
    """Desktops put networks such as 127.0.0.0/8 in no_proxy, which urllib doesn't read."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False
