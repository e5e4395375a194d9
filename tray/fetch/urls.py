"""Tells web addresses from files, and keeps secrets out of the ones we show."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?=/)|(?:https?|file):", re.IGNORECASE)
_USERINFO = re.compile(r"(?<=//)[^/?#]*@")
# A password with a bare "/", "?" or "#" ends the authority early, leaving a port that is no number.
_BROKEN_USERINFO = re.compile(r"(?<=//)[^/?#:@\[]*:(?!\d*(?:[/?#]|$)).*@")
# An empty port, or a password that starts with "/", "?" or "#": neither sent as a login nor shown.
_AMBIGUOUS_USERINFO = re.compile(r"[^/?#:@\[]*:[/?#].*@")
_BEFORE_AUTHORITY = re.compile(r"\s*(?:feed:)?(?:[a-z][a-z0-9+.-]*:)?//", re.IGNORECASE)
_SURELY_A_FILE = re.compile(r"/|\.\.?/|~/|file:", re.IGNORECASE)
_UPGRADABLE = re.compile(r"(?:feed:(?://)?)?(https?)://|feed://", re.IGNORECASE)
_PORT_80 = re.compile(r"^([^/?#]*):0*80(?=[/?#]|$)")
_PARAMETER = re.compile(r"(?<=[?&;#])([^=&;#?]*)=[^&;#]*")
_SECRET_NAME = re.compile(r"token|key|secret|pass|pwd|auth|sig|credential|session", re.IGNORECASE)


class Origin(NamedTuple):
    """The host and port of an https address."""

    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == 443 else f"{host}:{self.port}"


def https_origin(url: str) -> Origin | None:
    """Returns the host and port of an absolute https URL, or None for anything else."""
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


def as_https(url: str) -> str:
    """Returns an `http:` or `feed:` address as https, and any other unchanged.

    Port 80 becomes 443 and any other port stays, as when a browser upgrades (RFC 6797, 8.3).
    """
    prefix = _UPGRADABLE.match(url)
    if not prefix or prefix[0].lower() == "https://":
        return url
    rest = url[prefix.end() :]
    return "https://" + (_PORT_80.sub(r"\1", rest) if is_plain_http(url) else rest)


def is_plain_http(url: str) -> bool:
    """Returns whether the address is `http://`, or a `feed:` address that stands for it."""
    prefix = _UPGRADABLE.match(url)
    return prefix is not None and (prefix[1] or "").lower() != "https"


def local_path(source: str) -> Path | None:
    """Returns the file that a path or a `file:` URL names, or None for any other kind of URL."""
    if not _SCHEME.match(source):
        return Path(source)
    found = re.fullmatch(r"file:(?://(?:localhost)?)?(/(?!/)[^?#]*).*", source, re.IGNORECASE)
    return Path(unquote(found[1], errors="surrogateescape")) if found else None


def has_userinfo(url: str) -> bool:
    return without_userinfo(url) != url


def split_userinfo(url: str) -> tuple[str, tuple[str, str] | None]:
    """Returns the URL without its user name and password, and that pair if it had one."""
    found = local_path(url) is None and _userinfo(url)
    if not found:
        return url, None
    username, _, password = found[0].removesuffix("@").partition(":")
    return url[: found.start()] + url[found.end() :], (unquote(username), unquote(password))


def without_userinfo(url: str) -> str:
    return split_userinfo(url)[0]


def redact(url: str) -> str:
    """Returns the URL without its login, and with any parameter named like a secret masked."""
    return _PARAMETER.sub(
        lambda found: f"{found[1]}=***" if _SECRET_NAME.search(found[1]) else found[0],
        _without_typed_userinfo(url),
    )


def has_secret(url: str) -> bool:
    """Returns whether the URL has a user name, a password or a parameter named like a secret."""
    return redact(url) != url


def _without_typed_userinfo(url: str) -> str:
    """Removes the user name and password from an address as a person may have typed it.

    It also reads `me:pw@host/feed` as an address, although a fetch would take that for a path.
    """
    if prefix := _BEFORE_AUTHORITY.match(url):
        start, rest = prefix[0], url[prefix.end() :]
    elif _SURELY_A_FILE.match(url):
        return url
    else:
        start, rest = "", url
    found = _userinfo(f"//{rest}") or _AMBIGUOUS_USERINFO.match(rest)
    return start + rest[len(found[0]) :] if found else without_userinfo(url)


def _userinfo(url: str) -> re.Match[str] | None:
    authority = url.find("//") + 2
    return _USERINFO.match(url, authority) or _BROKEN_USERINFO.match(url, authority)
