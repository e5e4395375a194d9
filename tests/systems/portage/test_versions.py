from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.systems.portage.versions import VERSION, is_version, parse_version, satisfies

ASCENDING = """
    0.9 1 1.0_alpha 1.0_alpha2 1.0_alpha10 1.0_beta 1.0_pre 1.0_rc1_pre 1.0_rc1 1.0_rc1_p2
    1.0 1.0-r2 1.0-r10 1.0_p 1.0_p1 1.0a 1.0z 1.0.0 1.001 1.01 1.09 1.1 1.2 1.10 2 10
"""


def test_versions_are_ordered_as_the_specification_says():
    for lower, higher in combinations(ASCENDING.split(), 2):
        assert parse_version(lower) < parse_version(higher), (lower, higher)


@pytest.mark.parametrize(
    ("one", "other"), [("1.0", "1.00"), ("01.2", "1.2-r0"), ("1.020", "1.02"), ("1_p", "1_p0")]
)
def test_equal_spellings(one, other):
    assert parse_version(one) == parse_version(other)


@pytest.mark.parametrize(
    "text", ["", "v1", "1.", "1.0ab", "1_gamma", "1-r", "1\n", "１", "9" * 5000]
)
def test_not_versions(text):
    assert not is_version(text)


@given(st.from_regex(VERSION, fullmatch=True).filter(lambda v: "-" not in v and len(v) < 200))
def test_suffixes_fall_on_the_right_side_of_any_version(version):
    ordered = [f"{version}_rc", version, f"{version}-r1", f"{version}_p"]
    assert all(satisfies(lower, "<", higher) for lower, higher in combinations(ordered, 2))


@pytest.mark.parametrize(
    ("version", "relation", "bound", "holds"),
    [
        ("1.2-r3", "~>=", "1.2-r2", True),
        ("1.2-r1", "~>=", "1.2-r2", False),
        ("1.3", "~>=", "1.2-r2", False),
        ("1.2", "~<", "1.2-r1", True),
        ("1.1", "~<", "1.2-r1", False),
        ("7.4.2", "=*", "7.4", True),
        ("7.4_p1", "=*", "7.4", True),
        ("7.4b", "=*", "7.4", True),
        ("7.40", "=*", "7.4", False),
    ],
)
def test_revision_and_prefix_relations(version, relation, bound, holds):
    assert satisfies(version, relation, bound) is holds
