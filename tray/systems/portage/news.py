"""Portage's unread news items (GLEP 42)."""

import os
import re
from contextlib import suppress
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.text import one_line, printable
from tray.i18n.problem import Problem
from tray.model.notices import Document, DuplicateRole, FeedCompleteness, Notice, NoticeType
from tray.systems.fields import parse_day
from tray.systems.installation import unreadable_file
from tray.systems.portage.repositories import Repositories

NEWS_LISTS = "var/lib/gentoo/news"
_ID = re.compile(r"\w[\w+.-]{0,200}", re.ASCII)  # one path component, and never ".."
_LONGEST_ITEM = 2**20


def unread_lists(root: Path) -> dict[str, Path]:
    """Returns the path of each repository's list of unread ids. Raises OSError."""
    names = sorted(os.listdir(root / NEWS_LISTS))
    found = (re.fullmatch(r"news-(\w[\w-]*)\.unread", name) for name in names)
    return {match[1]: root / NEWS_LISTS / match[0] for match in found if match}


def read_news(root: Path) -> Document:
    try:
        listed = {
            repository: path.read_text("utf-8-sig", errors="replace").split()
            for repository, path in unread_lists(root).items()
        }
    except OSError as error:
        raise UnreadableError(unreadable_file(error)) from error
    repositories = Repositories(root)
    warnings = list(repositories.warnings)
    notices: dict[str, Notice] = {}
    for repository, ids in listed.items():
        for item in ids:
            if not _ID.fullmatch(item):
                warnings.append(Problem("news-bad-name", name=repr(one_line(item, 80))))
                continue
            notice = _read_item(repositories.location(repository) / "metadata/news" / item)
            if notice is None:
                warnings.append(Problem("news-unreadable", item=item))
                # In English, as the items are: it is stored, and appears in JSON.
                text = "This item's file can't be read. Try: eselect news read"
                notice = Notice(
                    item, item, None, text, text, NoticeType.NEWS, published=parse_day(item)
                )
            notices.setdefault(item, notice)
    return Document(
        "Portage news",
        tuple(notices.values()),
        tuple(warnings),
        extent=FeedCompleteness.WHOLE,
        trusted_ids=True,
        has_history=False,
        duplicate_role=DuplicateRole.FOLLOWS,
    )


def _read_item(folder: Path) -> Notice | None:
    for language in _languages():
        path = folder / f"{folder.name}.{language}.txt"
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            return _parse_item(folder.name, printable(file.read(_LONGEST_ITEM)))
    return None


def _parse_item(item: str, content: str) -> Notice:
    head, *rest = re.split(r"\n[ \t]*\n", content.lstrip(), maxsplit=1)
    headers = {name.lower(): value for name, value in re.findall(r"(?m)^([\w-]+):(.*)", head)}
    text = ("".join(rest) if headers else content).strip("\n")
    return Notice(
        guid=item,
        title=one_line(headers.get("title", "")) or item,
        summary=one_line(text.partition("\n\n")[0]),
        text=text,
        type=NoticeType.NEWS,
        published=parse_day(headers.get("posted", "").strip()) or parse_day(item),
    )


def _languages() -> list[str]:
    """Returns the user's languages in gettext's order, and then English."""
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    setting = next(filter(None, map(os.environ.get, variables)), "")
    languages = []
    for language, region in re.findall(r"(?:^|:)([a-z]{2,3})(?:_([A-Z]{2}))?", setting):
        if region:
            languages += [f"{language}-{region}", f"{language}_{region}"]
        languages.append(language)
    return [*languages, "en"]
