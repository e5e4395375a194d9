"""A process of ours that has a file mapped, as a program has its libraries."""

import subprocess
import sys
from contextlib import contextmanager

_MAPS = """
import ctypes, mmap, sys
ctypes.CDLL(None).prctl(15, sys.argv[1].encode())  # its name
with open(sys.argv[2], "rb") as file:
    mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def program_using(path, name="browser"):
    command = [sys.executable, "-c", _MAPS, name, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def install_library(debian, package, version, source, name="usr/lib/libssl.so.3"):
    debian.install(package, version, source=source)
    debian.write(f"var/lib/dpkg/info/{package}:amd64.list", f"/.\n/usr/lib\n/{name}\n")
    return debian.write(name, version)
