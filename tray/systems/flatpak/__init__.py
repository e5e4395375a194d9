"""Flatpak's installations, for the system and for the user."""

import shutil
from typing import Any

from tray.systems.installation import Installation, is_this_machine
from tray.systems.interface import PackageManager


def find_flatpak(installation: Installation) -> PackageManager[Any] | None:
    """Returns the Flatpak manager, or None if Flatpak is not installed here."""
    if is_this_machine(installation.root) and not shutil.which("flatpak"):
        return None
    from tray.systems.flatpak.installations import installations

    if not (places := installations(installation.root)):
        return None
    from tray.systems.flatpak.manager import Flatpak

    return Flatpak(installation.root, tuple(places))
