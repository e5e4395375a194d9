"""Brings the template, the catalogs and the files that embed translations up to date.

    usage: python packaging/translations.py [NEW_LANGUAGE]

Needs GNU gettext. All that it writes is committed, so building the product does not.

To translate:

1. For a new language, run this script with its code, such as `fr`.
2. Edit resources/locale/fr/LC_MESSAGES/notice-tray.po.
3. Run this script with no argument, which updates and compiles every catalog.
4. Look at it with `LANGUAGE=fr packaging/run.sh demo`, and run `packaging/test.sh tests/language`.

Keep each placeholder, such as {name} or {count:number}, exactly and in every plural form, though it
may move. Keep commands, options and config keys too. `&` marks the letter for Alt: keep one, on a
letter that nothing else on that page uses. A message that starts in lower case is shown after a
name, or inside another message.

In the code, wrap a message in `_` or `counted`, or in `N_` or `Nn_` if it is declared before it is
shown. The tests fail on a message that is untranslated or fuzzy, loses a placeholder, or outgrows a
small screen.
"""

import ast
import gettext
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from html import escape, unescape
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DOMAIN = "notice-tray"
LOCALE = ROOT / "resources/locale"
TEMPLATE = LOCALE / f"{DOMAIN}.pot"
PRESETS = ROOT / "resources/presets.toml"
DESKTOP_ENTRY = ROOT / "resources/notice-tray.desktop"
METAINFO = ROOT / "packaging/app.notice_tray.NoticeTray.metainfo.xml"

_FORMS_TAKEN = {"_": 1, "N_": 1, "counted": 2, "Nn_": 2}
_ENTRY_TEXT = re.compile(r"(?m)^(?P<key>GenericName|Comment|Keywords)=(?P<text>.*)\n")
_ENTRY_TRANSLATION = re.compile(r"(?m)^\w+\[.+?\]=.*\n")
_METAINFO_TEXT = re.compile(r"(?s)(?P<indent> *)<(?P<tag>summary|p)>(?P<text>.*?)</(?P=tag)>\n")
_METAINFO_TRANSLATION = re.compile(r" *<\w+ xml:lang=.*\n")
_HEADER = r"""msgid ""
msgstr ""
"Project-Id-Version: notice-tray\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"""


class Use(NamedTuple):
    """`forms` is one message, or a singular and a plural."""

    forms: tuple[str, ...]
    path: Path
    note: str = ""


def uses() -> Iterator[Use]:
    for path in sorted((ROOT / "tray").rglob("*.py")):
        yield from _uses_in_source(path)
    for preset in tomllib.loads(PRESETS.read_text("utf-8"))["preset"]:
        yield Use((preset["title"],), PRESETS)
    for found in _ENTRY_TEXT.finditer(DESKTOP_ENTRY.read_text("utf-8")):
        yield Use((found["text"],), DESKTOP_ENTRY)
    for found in _METAINFO_TEXT.finditer(METAINFO.read_text("utf-8")):
        yield Use((_paragraph(found),), METAINFO)


def _uses_in_source(path: Path) -> Iterator[Use]:
    """Not left to xgettext, whose older releases don't look inside f-strings."""
    source = path.read_text("utf-8")
    lines = source.split("\n")
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = getattr(call.func, "id", getattr(call.func, "attr", ""))
        arguments = call.args[: _FORMS_TAKEN.get(name, 0)]
        if any(isinstance(argument, ast.JoinedStr) for argument in arguments):
            raise ValueError(f"{path}:{call.lineno}: an f-string can't be translated")
        if forms := tuple(str(each.value) for each in arguments if isinstance(each, ast.Constant)):
            yield Use(forms, path, lines[call.lineno - 2].partition("# Translators: ")[2])


def _paragraph(found: re.Match[str]) -> str:
    return unescape(" ".join(found["text"].split()))


def template() -> str:
    """It has no line numbers and no date, so it changes only when the messages do."""
    messages: dict[tuple[str, ...], list[Use]] = {}
    for use in uses():
        messages.setdefault(use.forms, []).append(use)
    entries = [_HEADER]
    for forms, found in messages.items():
        lines = [f"#. {use.note}" for use in found if use.note]
        lines += dict.fromkeys(f"#: {use.path.relative_to(ROOT)}" for use in found)
        for keyword, form in zip(("msgid", "msgid_plural"), forms, strict=False):
            lines.append(f"{keyword} {json.dumps(form, ensure_ascii=False)}")
        lines += ['msgstr ""'] if len(forms) == 1 else ['msgstr[0] ""', 'msgstr[1] ""']
        entries.append("\n".join(lines) + "\n")
    return "\n".join(entries)


def languages() -> list[str]:
    return sorted(path.parts[-3] for path in LOCALE.glob(f"*/LC_MESSAGES/{DOMAIN}.po"))


def catalog_path(language: str) -> Path:
    return LOCALE / language / "LC_MESSAGES" / f"{DOMAIN}.po"


def _translations(message: str) -> Iterator[tuple[str, str]]:
    for language in languages():
        # Not gettext.translation, whose cache would hide a catalog that was just compiled.
        with catalog_path(language).with_suffix(".mo").open("rb") as compiled:
            words = gettext.GNUTranslations(compiled).gettext(message)
        if words != message:
            yield language, words


def desktop_entry() -> str:
    def translated(found: re.Match[str]) -> str:
        return found[0] + "".join(
            f"{found['key']}[{language}]={words}\n"
            for language, words in _translations(found["text"])
        )

    return _ENTRY_TEXT.sub(translated, _ENTRY_TRANSLATION.sub("", DESKTOP_ENTRY.read_text("utf-8")))


def metainfo() -> str:
    def translated(found: re.Match[str]) -> str:
        indent, tag = found["indent"], found["tag"]
        return found[0] + "".join(
            f'{indent}<{tag} xml:lang="{language}">{escape(words, quote=False)}</{tag}>\n'
            for language, words in _translations(_paragraph(found))
        )

    english = _METAINFO_TRANSLATION.sub("", METAINFO.read_text("utf-8"))
    return _METAINFO_TEXT.sub(translated, english)


def _run(*command: str | Path) -> None:
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)  # the tool has said why


def main(new_languages: list[str]) -> None:
    TEMPLATE.write_text(template(), "utf-8")
    for language in new_languages:
        if not re.fullmatch(r"[a-z]{2,3}(_[A-Z]{2})?", language) or language in languages():
            sys.exit(f"{language} is not the code of a new language, such as fr or zh_CN")
        path = catalog_path(language)
        path.parent.mkdir(parents=True, exist_ok=True)
        _run("msginit", "--no-translator", "-l", f"{language}.UTF-8", "-i", TEMPLATE, "-o", path)
    for language in languages():
        path = catalog_path(language)
        _run("msgmerge", "--quiet", "--previous", "--no-wrap", "-o", path, path, TEMPLATE)
        _run("msgattrib", "--no-obsolete", "--no-wrap", "-o", path, path)
        _run("msgfmt", "--statistics", "--verbose", "-o", path.with_suffix(".mo"), path)
    DESKTOP_ENTRY.write_text(desktop_entry(), "utf-8")
    METAINFO.write_text(metainfo(), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
