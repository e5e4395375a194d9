"""Turns the bytes of an XML document into text, and notices when that has garbled it."""

import codecs
import re
from contextlib import suppress
from email.message import Message
from json import detect_encoding
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, resolve_encoding

from tray.i18n.problem import Problem

_REPLACEMENT = "\ufffd"
_LOST_WORD = _REPLACEMENT * 4
_SERVER_DEFAULTS = ("utf-8", "cp1252")  # w3lib reads ISO-8859-1 and ASCII as cp1252
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ACCENTS_IN_A_ROW = re.compile(r"[À-ÿ]{5}")  # Words in Western languages have fewer.
# Browsers know these names of encodings, and Python does not.
_WEB_NAMES = {
    "iso_8859_8_i": "iso8859_8",
    "windows_949": "cp949",
    "x_euc_jp": "euc_jp",
    "x_gbk": "gb18030",
    "x_mac_cyrillic": "mac_cyrillic",
}
codecs.register(lambda name: codecs.lookup(_WEB_NAMES[name]) if name in _WEB_NAMES else None)


class DecodedText(NamedTuple):
    """The text of a document, and any warning that decoding garbled it."""

    text: str
    warnings: tuple[Problem, ...] = ()


def decode(body: bytes, content_type: str | None = None) -> DecodedText:
    """Decodes a document by its byte order mark or its XML declaration.

    The server's charset is often only a default, so w3lib is not given the header, which it would
    put first. That charset counts only for a document that names none, and is not UTF-8.
    """
    header = Message()
    header["Content-Type"] = content_type or ""
    served = header.get_content_charset("")
    charset = _declared(body) or _utf_or(served, body)
    encoding, text = html_to_unicode(f"text/xml; charset={charset}", body)
    return DecodedText(text, tuple(filter(None, [_garbling(body, text, encoding, served)])))


def _declared(body: bytes) -> str | None:
    """Returns the encoding that the document declares, unless the declaration is not written in it.

    Programs on .NET often declare UTF-16 and then send UTF-8.
    """
    # An entry's HTML may name an encoding too, which is not the feed's.
    declared = html_body_declared_encoding(body.partition(b"<![CDATA[")[0])
    with suppress(LookupError, UnicodeError):  # Python also has codecs that are not for text.
        if declared and b"<?xml".decode(declared, "replace") == "<?xml":
            return declared
    return None


def _utf_or(served: str, body: bytes) -> str:
    """Returns whichever of a Unicode encoding and the `served` charset fits the bytes.

    charset-normalizer decides, and is not asked if both would give the same text.
    """
    utf, known = detect_encoding(body), resolve_encoding(served)
    if utf != "utf-8" or known in (None, utf) or (known in _SERVER_DEFAULTS and body.isascii()):
        return utf
    from charset_normalizer import from_bytes  # a large library that few feeds need

    best = from_bytes(body, cp_isolation=["utf_8", known], threshold=1).best()
    return best.encoding if best else utf


def _garbling(body: bytes, text: str, encoding: str, served: str) -> Problem | None:
    """Returns a warning if the text seems to have been decoded with the wrong encoding.

    One bad byte among good letters is no sign of another encoding.
    """
    if body.isascii():
        return None
    names = {"encoding": encoding, "served": served}
    known = resolve_encoding(served)
    other = known if known != resolve_encoding(encoding) else None
    lost = text.count(_REPLACEMENT) - body.count(_REPLACEMENT.encode())
    if lost > 0 and (_LOST_WORD in text or lost >= len(_NOT_ASCII.findall(text)) - lost):
        return Problem("encoding-disputed" if other else "encoding-unknown", **names)
    if encoding.startswith("utf"):
        return None
    as_utf_8 = _NOT_ASCII.findall(body.decode(errors="replace"))
    if as_utf_8.count(_REPLACEMENT) * 2 <= len(as_utf_8):
        return Problem("encoding-is-utf-8", encoding=encoding)
    # Any bytes are valid in a single-byte encoding, so only the server or the words can tell.
    if other not in (None, *_SERVER_DEFAULTS):
        return Problem("encoding-disputed", **names)
    if encoding == "cp1252" and _ACCENTS_IN_A_ROW.search(text):
        return Problem("encoding-other-script", encoding=encoding)
    return None
