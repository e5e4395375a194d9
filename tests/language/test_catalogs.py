"""The template and the catalogs against the source. packaging/translations.py updates them."""

import ast
import gettext
import io
import re
import runpy
import subprocess
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

from tray.i18n.messages import TEMPLATES

ROOT = Path(__file__).parents[2]
script = SimpleNamespace(**runpy.run_path(str(ROOT / "packaging/translations.py")))
each_language = pytest.mark.parametrize("language", script.languages())


@pytest.fixture(scope="module")
def messages():
    return {use.forms for use in script.uses()}


def entries(compiled):
    return gettext.GNUTranslations(io.BytesIO(compiled))._catalog


def translations(language):
    """Without the fuzzy and the empty, which msgfmt leaves out."""
    return entries(subprocess.check_output(["msgfmt", "-o", "-", script.catalog_path(language)]))


def translated_forms(catalog, forms):
    if len(forms) == 1:
        return [catalog[forms[0]]] if forms[0] in catalog else []
    return [catalog[forms[0], index] for index in range(6) if (forms[0], index) in catalog]


def placeholders(text):
    return {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}


def test_german_and_brazilian_portuguese_are_shipped():
    assert {"de", "pt_BR"} <= set(script.languages())


def test_the_template_has_every_message_and_no_stale_one():
    kept, wanted = script.TEMPLATE.read_text().split("\n\n"), script.template().split("\n\n")
    assert set(kept) ^ set(wanted) == set(), "run packaging/translations.py"


@each_language
def test_every_message_is_translated_and_none_is_fuzzy_or_stale(language, messages):
    catalog = translations(language)
    assert [forms for forms in messages if not translated_forms(catalog, forms)] == []
    translated = {key if isinstance(key, str) else key[0] for key in catalog}
    assert translated - {forms[0] for forms in messages} == {""}
    subprocess.run(["msgcmp", script.catalog_path(language), script.TEMPLATE], check=True)


@each_language
def test_a_translation_keeps_placeholders_mnemonics_and_commands(language, messages):
    def fixed_parts(text):
        commands = re.findall(r"`[^`]+`|(?<!\w)--[a-z-]+", text)
        return placeholders(text), len(re.findall(r"&\w", text)), sorted(commands)

    catalog = translations(language)
    for forms in messages:
        for index, words in enumerate(translated_forms(catalog, forms)):
            assert fixed_parts(words) == fixed_parts(forms[min(index, len(forms) - 1)]), words


@each_language
def test_the_compiled_catalog_matches_its_source(language):
    compiled = script.catalog_path(language).with_suffix(".mo").read_bytes()
    assert entries(compiled) == translations(language)


def test_the_desktop_entry_and_the_appstream_file_have_the_catalogs_words():
    assert script.DESKTOP_ENTRY.read_text() == script.desktop_entry()
    assert script.METAINFO.read_text() == script.metainfo()
    assert "Comment[de]=" in script.desktop_entry()
    assert '<p xml:lang="pt_BR">' in script.metainfo()


def test_every_problem_with_words_is_marked(messages):
    for template in TEMPLATES.values():
        forms = (template,) if isinstance(template, str) else template
        assert forms in messages or not re.search(r"\w", re.sub(r"{.*?}", "", forms[0])), forms


def test_nothing_that_fills_the_store_translates():
    """What is stored outlives the language that it was stored in."""
    for folder in ("fetch", "formats", "profile", "feeds", "store", "systems"):
        for path in (ROOT / "tray" / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom) and node.module == "tray.i18n.language":
                    assert {alias.name for alias in node.names} <= {"N_", "Nn_"}, path
