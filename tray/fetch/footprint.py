"""Keeps requests small in our own processes."""

import sys
import warnings


def leave_out_charset_detection() -> None:
    """Stops requests from loading 4 MiB of code for `Response.text`, which a fetch never uses.

    Call it before the first fetch. It affects the whole process, so it is for the program to call
    and never for the library.
    """
    for detector in ("chardet", "charset_normalizer"):
        sys.modules.setdefault(detector, None)  # type: ignore[arg-type]  # None fails the import
    warnings.filterwarnings("ignore", "Unable to find acceptable character detection")
