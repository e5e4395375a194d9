"""Tells web addresses from files, and keeps secrets out of the ones we show."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?=/)|(?:https?|file):", re.IGNORECASE)
_USERINFO = re.compile(r"(?<=//)[^/?#]*@")
# A password with a bare "/", "?" or "#" ends the authority early, leaving a port that is no number.
_BROKEN_USERINFO = re.compile(r"(?<=//)[^/?#:@\[]*:(?!\d*(?:[/?#]|$)).*@")
_PARAMETER = re.compile(r"(?<=[?&;#])([^=&;#?]*)=[^&;#]*")
_SECRET_NAME = re.compile(r"token|key|secret|pass|pwd|auth|sig|credential|session", re.IGNORECASE)


class Origin(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == 443 else f"{host}:{self.port}"


def https_origin(url: str) -> Origin | None:
    """The host and port of an absolute https URL; None for anything else."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme != "https" or not parts.hostname or port == 0:
        return None
    # Parsers disagree on where a backslash ends the host, which could misdirect credentials.
    if re.search(r"[\s\\]", parts.netloc) or not url.isprintable():
        return None
    return Origin(parts.hostname, port or 443)


def local_path(source: str) -> Path | None:
    """The file that a path or a `file:` URL names; None for any other kind of URL."""
    if not _SCHEME.match(source):
        return Path(source)
    found = re.fullmatch(r"file:(?://(?:localhost)?)?(/(?!/)[^?#]*).*", source, re.IGNORECASE)
    return Path(unquote(found[1], errors="surrogateescape")) if found else None


def has_userinfo(url: str) -> bool:
    return without_userinfo(url) != url


def split_userinfo(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its user name and password, and those two if it had them."""
    found = local_path(url) is None and _userinfo(url)
    if not found:
        return url, None
    username, _, password = found[0].removesuffix("@").partition(":")
    return url[: found.start()] + url[found.end() :], (unquote(username), unquote(password))


def without_userinfo(url: str) -> str:
    return split_userinfo(url)[0]


def redact(url: str) -> str:
    """The URL less its user name, password and any parameter that is named like a secret."""
    return _PARAMETER.sub(
        lambda found: f"{found[1]}=***" if _SECRET_NAME.search(found[1]) else found[0],
        without_userinfo(url),
    )


def _userinfo(url: str) -> re.Match[str] | None:
    authority = url.find("//") + 2
    return _USERINFO.match(url, authority) or _BROKEN_USERINFO.match(url, authority)
