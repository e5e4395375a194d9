"""notice-tray. Only `tray.fetch` is a public API; every other module is internal."""

__version__ = "0.3.0"
