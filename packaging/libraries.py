"""Unpacks the small pure-Python libraries that a distribution lacks, as uv.lock has them.

usage: python3 packaging/libraries.py FOLDER NAME...
"""

import hashlib
import io
import re
import sys
import tomllib
import urllib.request
import zipfile
from pathlib import Path

LOCK = Path(__file__).resolve().parents[1] / "uv.lock"
# Of univers we need only three orders of versions. Its other parts have other licences.
_WANTED = {"univers": r"univers/(?:__init__|utils|arch|debian|rpm)\.py.*"}
_LICENCE = re.compile(r"[^/]+\.dist-info/(?:licenses/)?(LICENSE|NOTICE|(?:mit|apache.*)\.LICENSE)")


def locked_wheel(name: str) -> zipfile.ZipFile:
    packages = tomllib.loads(LOCK.read_text("utf-8"))["package"]
    (wheels,) = (each["wheels"] for each in packages if each["name"] == name)
    (wheel,) = (each for each in wheels if each["url"].endswith("-none-any.whl"))
    with urllib.request.urlopen(wheel["url"], timeout=120) as answer:
        content = answer.read()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
        sys.exit(f"{wheel['url']} does not have the checksum that uv.lock gives")
    return zipfile.ZipFile(io.BytesIO(content))


def unpack(name: str, folder: Path) -> None:
    """The code goes into the folder, and its licences into licenses/NAME there."""
    wheel, licences = locked_wheel(name), folder / "licenses" / name
    licences.mkdir(parents=True, exist_ok=True)
    for member in wheel.namelist():
        if licence := _LICENCE.fullmatch(member):
            (licences / licence[1]).write_bytes(wheel.read(member))
        elif ".dist-info/" not in member and re.fullmatch(_WANTED.get(name, ".*"), member):
            wheel.extract(member, folder)


if __name__ == "__main__":
    for each in sys.argv[2:]:
        unpack(each, Path(sys.argv[1]))
