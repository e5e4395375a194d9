"""Keeps requests small in our own processes."""

import sys
import warnings


def leave_out_unused_decoders() -> None:
    """Stops requests from loading 4.5 MiB of code that a fetch never uses: charset detection for
    `Response.text`, and Zstandard, which is installed for the child that scans advisories.

    Call it before the first fetch. It affects the whole process, so it is for the program to call
    and never for the library.
    """
    for module in ("chardet", "charset_normalizer", "backports.zstd"):
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]  # None fails the import
    warnings.filterwarnings("ignore", "Unable to find acceptable character detection")
