"""Finds the programs that desktop entries start as a browser or as Thunderbird. None is run."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from glob import glob
from pathlib import Path

import platformdirs

from tray.base.files import joint_stamp
from tray.systems.browsers.declarations import has_browser_category
from tray.systems.browsers.names import is_mozillas
from tray.systems.installation import is_this_machine, optional_text, resolved, under

APPLICATION_INI = "application.ini"
_PACKAGED_ENTRIES = "usr/share/applications"
_LOCAL_ENTRIES = "usr/local/share/applications"
_USUAL_PLACES = ("opt/*/firefox", "opt/*/thunderbird", "opt/mozilla/*/firefox")
_BIN = ("usr/local/bin", "usr/bin")
_LONGEST_WRAPPER = 1024
_EXEC = re.compile(r"(?m)^[ \t]*Exec[ \t]*=(.*)")
_HIDDEN = re.compile(r"(?m)^[ \t]*Hidden[ \t]*=[ \t]*true")
_MOZILLA = re.compile("(?i)firefox|thunderbird")
# What stands before the program in a command: a wrapper, an option or a variable.
_PREFIX = re.compile(r"(?:.*/)?(?:env|sh|bash|exec|nice|firejail|prime-run|primusrun)|-.*|\w+=.*")


def programs(root: Path) -> tuple[Path, ...]:
    """Returns the real paths of the browsers and Thunderbirds found, packaged or not."""
    homes = [] if is_this_machine(root) else sorted(root.glob("home/*"))
    folders = [root / _LOCAL_ENTRIES, under(root, platformdirs.user_data_path()) / "applications"]
    folders += [home / ".local/share/applications" for home in homes]
    entries = tuple(entry for folder in folders for entry in _entries_in(folder))
    # A package manager replaces an entry by renaming, which changes the folder.
    stamp = joint_stamp([root / _PACKAGED_ENTRIES, *entries])
    bins = [*(root / each for each in _BIN), *(home / ".local/bin" for home in homes)]
    bins += [under(root, Path.home() / each) for each in (".local/bin", "bin")]
    found = [_program(root, bins, *command) for command in _commands(root, entries, stamp)]
    found += [resolved(root, name) for each in _USUAL_PLACES for name in glob(each, root_dir=root)]
    return tuple(sorted({each for each in found if each and os.path.isfile(each)}))


def name_of(program: Path) -> str:
    return program.name.removesuffix("-bin")


def _entries_in(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(glob("*.desktop", root_dir=folder))]


@lru_cache(maxsize=1)  # the idle tray asks at every tick, and there are hundreds of entries
def _commands(root: Path, entries: tuple[Path, ...], _stamp: str) -> list[tuple[list[str], bool]]:
    """Returns the words of each command that may matter, and whether it claims to be a browser."""
    commands = []
    for entry in (*_entries_in(root / _PACKAGED_ENTRIES), *entries):
        text = optional_text(root, entry.absolute())
        is_browser, command = has_browser_category(text), _EXEC.search(text)
        if command and (is_browser or _MOZILLA.search(text)) and not _HIDDEN.search(text):
            commands.append((list(_words(command[1])), is_browser))
    return commands


def _words(command: str) -> Iterator[str]:
    """Splits a command into words, including the script after a shell's -c."""
    try:
        words = shlex.split(command.replace("\0", ""))
    except ValueError:
        words = command.split()
    for before, word in zip(["", *words], words, strict=False):
        yield from _words(word) if before == "-c" else [word]


def _wrapped(root: Path, program: Path) -> list[str]:
    """Returns the last command of a short script, which is the one that starts the browser."""
    text = optional_text(root, program, _LONGEST_WRAPPER)
    is_wrapper = text.startswith("#!") and len(text) < _LONGEST_WRAPPER
    words = list(_words(text.strip().rpartition("\n")[2])) if is_wrapper else []
    return words if not program.with_name(APPLICATION_INI).exists() else []


def _program(root: Path, bins: list[Path], words: list[str], is_browser: bool) -> Path | None:
    word = next((each for each in words if not _PREFIX.fullmatch(each)), "")
    word = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: str(Path.home()), word)
    places = [under(root, Path(word))] if word.startswith("/") else [each / word for each in bins]
    found = next(filter(os.path.isfile, (resolved(root, each.absolute()) for each in places)), None)
    if found and bins and (wrapped := _wrapped(root, found)):
        return _program(root, [], wrapped, is_browser) or found
    return found if found and (is_browser or is_mozillas(name_of(found))) else None
