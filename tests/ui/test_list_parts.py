"""The table, the finding of links, and the times that the notices window works out."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from PySide6.QtCore import QCoreApplication, Qt

from tray.ui.notices.columns import age_words
from tray.ui.passages import LONGEST_TEXT, excerpt, link_to
from tray.ui.table import Line, Table
from tray.ui.widgets import ListView


def test_a_table_shows_any_change_and_keeps_the_selection(qtbot):
    view, chance = ListView("test"), random.Random(1)
    qtbot.addWidget(view)
    table = Table(view, ("a", "b"))
    view.setModel(table)
    for _ in range(300):
        chosen = [table.lines[row].key for row in view.selected_rows()]
        keys = chance.sample(range(8), chance.randint(0, 8))
        lines = [
            Line(k, (str(k), chance.choice(("", "x"))), bold=chance.random() < 0.5) for k in keys
        ]
        table.show(lines)
        assert table.rowCount() == len(lines)
        for row, line in enumerate(lines):
            assert tuple(table.index(row, column).data() or "" for column in (0, 1)) == line.cells
            assert (table.index(row, 1).data(Qt.ItemDataRole.FontRole) is not None) is line.bold
        assert [keys[row] for row in view.selected_rows()] == [k for k in chosen if k in keys]
        if lines:
            view.select_row(chance.randrange(len(lines)))


def test_a_long_table_is_written_to_its_end_even_if_keys_repeat(qtbot):
    table = Table(QCoreApplication.instance(), ("a",))
    for prefix in "xy":
        table.show([Line(n % 7, (f"{prefix}{n}",)) for n in range(450)])
    qtbot.waitUntil(lambda: all(table.index(n, 0).data() == f"y{n}" for n in range(450)))


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("(see https://a.example/x).", ["https://a.example/x"]),
        ("https://a.example/x_(y)!", ["https://a.example/x_(y)"]),
        ("<https://a.example/?q=1&r=2>", ["https://a.example/?q=1&r=2"]),
        ("cve-2026-1234,", ["https://www.cve.org/CVERecord?id=CVE-2026-1234"]),
        ("file:///etc/passwd javascript:go() https:///x https://...", []),
        ("a " * (LONGEST_TEXT // 2 - 8) + "https://a.example.org/cut", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_whole_web_addresses_become_links(text, links):
    assert [passage.link for passage in excerpt(text).passages if passage.link] == links


def test_finding_links_changes_no_text():
    chance = random.Random(2)
    parts = ("https://", "a.b", ")", "(", ".", " ", "\n", "CVE-2026-1234", "<b>", "…")
    for _ in range(500):
        text = "".join(chance.choices(parts, k=12))
        passages, is_cut = excerpt(text)
        assert ("".join(passage.text for passage in passages), is_cut) == (text, False)


def test_a_notice_s_own_link_must_be_a_web_address_too():
    assert link_to("file:///etc/passwd")[:2] == ("file:///etc/passwd", None)


@pytest.mark.parametrize(
    ("minutes", "words"),
    [(-5, "just now"), (59, "59 min"), (60, "1 hour"), (2880, "2 days"), (600_000, "1 year")],
)
def test_ages(minutes, words):
    now = datetime(2026, 6, 1, tzinfo=UTC)
    assert age_words(now - timedelta(minutes=minutes), now) == words
