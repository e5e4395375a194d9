"""Finds the CVE ids that an entry or an advisory mentions."""

import re

MOST_CVES = 1000  # a kernel advisory can list several hundred

# Word processors turn the hyphens into dashes.
_CVE = re.compile(r"cve(?<![a-z0-9]cve)[-‐‑–]([0-9]{4})[-‐‑–]([0-9]{4,19})(?![0-9])")


def cves_in(*texts: str) -> tuple[str, ...]:
    """Each once, in upper case, in the order of first mention."""
    found: dict[str, None] = {}
    for mention in _CVE.finditer(" ".join(texts).lower()):
        found[f"CVE-{mention[1]}-{mention[2]}"] = None
        if len(found) == MOST_CVES:
            break
    return tuple(found)
