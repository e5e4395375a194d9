"""Finds the CVE ids that an entry or an advisory mentions."""

import re

# Word processors turn the hyphens into dashes.
_CVE = re.compile(r"cve(?<![a-z0-9]cve)[-‐‑–]([0-9]{4})[-‐‑–]([0-9]{4,19})(?![0-9])")


def cves_in(*texts: str) -> tuple[str, ...]:
    """Each once, in upper case, in the order of first mention."""
    mentions = _CVE.findall(" ".join(texts).lower())
    return tuple(dict.fromkeys(f"CVE-{year}-{number}" for year, number in mentions))
