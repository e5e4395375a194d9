"""Reduces an address to the part that tells one entry from another."""

import re

_SCHEME = re.compile(r"https?:(?=//)", re.IGNORECASE)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*+", re.IGNORECASE)
_NOISE = re.compile(
    r"(?:(?:utm|mtm|pk|piwik|hsa)_\w++|wt[_.]z?mc(?:_id)?|at_(?:medium|campaign)|xtor"
    r"|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|twclid|igshid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl|phpsessid|jsessionid|aspsessionid\w*+|cfid|cftoken|oscsid|zenid)(?:=|$)"
    # These names also serve to number stories and talks, so the value must look like a session's.
    r"|(?:sid|sessid|session|session_?id)=(?=[a-z]*+[0-9])(?=[0-9]*+[a-z])[0-9a-z]{24,}+$"
    r"|s=[0-9a-f]{32}$",
    re.IGNORECASE,
)


def stable_address(text: str) -> str:
    """Without http: or https:, session ids and tracking parameters. Other text is left as it is."""
    if scheme := _SCHEME.match(text):
        text = text[scheme.end() :]
    if not text.startswith("//") or not ("=" in text or "?" in text):
        return text
    rest, _, fragment = text.partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(part for part in query.split("&") if part and not _NOISE.match(part))
    fragment = "" if _NOISE.match(fragment) else fragment
    return _PATH_SESSION.sub("", path) + (query and f"?{query}") + (fragment and f"#{fragment}")
