"""The packages that dnf or zypper has been told to leave alone."""

import re
from pathlib import Path

from tray.systems.installation import optional_text

# Each file, and what finds the names or wildcards in it.
HOLD_FILES = {
    "etc/dnf/plugins/versionlock.list": r"(?m)^(?:\d+:)?([^#!\s]\S*)-[^-\s]+-[^-\s]+[ \t]*$",
    "etc/dnf/versionlock.toml": r"""(?m)^[ \t]*name[ \t]*=[ \t]*["']([^"'\n]+)""",
    "etc/dnf/dnf.conf": r"(?m)^exclude(?:pkgs)?[ \t]*=(.*)",
    "etc/zypp/locks": r"(?m)^solvable_name:(.*)",
}


def held_patterns(root: Path) -> list[str]:
    return [
        pattern
        for name, finder in HOLD_FILES.items()
        for found in re.findall(finder, optional_text(root, name))
        for pattern in found.replace(",", " ").split()
    ]
