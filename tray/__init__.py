"""notice-tray. Only `tray.fetch` is a public API; every other module is internal."""

from pathlib import Path

__version__ = "0.5.0"

# A wheel carries the icons, presets and catalogs inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parent
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"
