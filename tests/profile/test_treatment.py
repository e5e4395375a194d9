import pytest

from tray.config.settings import Feed, Rule, RuleEffect
from tray.profile.treatment import NoticeText, fits, treatment_of


@pytest.mark.parametrize(
    ("phrase", "title", "is_caught"),
    [
        ("outage", "Major OUTAGE!", True),
        ("outage", "Outages", False),
        ("major  outage", "A major\noutage", True),
        ("CVE-*", "Fix (cve-2026-1)", True),
        ("CVE-*", "XCVE-1", False),
        ("*ssl", "OpenSSL 3", True),
        ("*ssl", "OpenSSLish", False),
        ("v*.0", "v2.10.0 is out", True),
        ("v*.0", "v2 .0", False),
        ("a*b*c", "a-c-b-b-c", True),
        ("a*b*c", "a-c-b", False),
        ("c++", "New in C++", True),
        ("a.c", "abc", False),
        ("straße", "STRASSE", True),
        ("障害", "ネットワーク障害発生", True),
        ("*a*a*a*a*a*a*b", "b " + "a" * 2000, False),
    ],
)
def test_a_phrase_is_a_whole_word_and_a_star_any_run_of_non_spaces(phrase, title, is_caught):
    assert fits(Rule(title=(phrase,)), Feed("feed"), NoticeText(title, ""), None) is is_caught


RULES = [
    Rule(("OTHER",), then=RuleEffect.SILENT),
    Rule(title=("db", "cache"), text=("down",), then=RuleEffect.CRITICAL),
    Rule(title=("db",), then=RuleEffect.HIDE),
]


@pytest.mark.parametrize(
    ("feed", "title", "text", "outcome"),
    [
        (Feed("other"), "db", "down", (None, True, None)),
        (Feed("mine"), "cache", "It is down.", (None, False, "critical")),
        (Feed("mine"), "db", "down", (None, False, "critical")),
        (Feed("mine"), "db down", "", ("hidden by rule 3 (db)", False, None)),
        (Feed("mine"), "web", "db down", (None, False, None)),
        (Feed("mine", exclude=("db",)), "db", "down", ("has the excluded word “db”", False, None)),
        (Feed("mine", prereleases=False), "v2.0.0-rc.1", "", ("is a prerelease", False, None)),
        (Feed("mine", prereleases=False), "v3.1.0 Beta feedback fixes", "", (None, False, None)),
        (Feed("mine"), "v2.0.0-rc.1", "", (None, False, None)),
    ],
)
def test_the_feeds_filters_and_then_the_first_rule_that_fits_decide(feed, title, text, outcome):
    left_out, *rest = treatment_of(feed, RULES, title, text)
    assert (left_out and str(left_out), *rest[:2]) == outcome
