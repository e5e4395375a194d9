import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.fetch.urls import as_https, has_secret, redact


@pytest.mark.parametrize(
    ("given_url", "tried"),
    [
        ("http://a.example/x?u=http://b:80/", "https://a.example/x?u=http://b:80/"),
        ("http://me:80@a.example:80/x", "https://me:80@a.example/x"),
        ("Feed://[::1]:80", "https://[::1]"),
        ("http://a.example:8080/", "https://a.example:8080/"),
        ("feed:https://a.example:80/", "https://a.example:80/"),
        ("feed://https://a.example/", "https://a.example/"),
        *[(same, same) for same in ("HTTPS://a.example:80/", "ftp://a/", "feed.xml", "/http://a")],
    ],
)
def test_as_https(given_url, tried):
    assert as_https(given_url) == tried


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("me:pw@host/feed", "host/feed"),
        ("me:/p#w@host/feed", "host/feed"),
        ("me@corp.example:pw@host/feed", "host/feed"),
        ("token@host", "host"),
        ("host/feed?token=x&page=2", "host/feed?token=***&page=2"),
        ("//me:pw@host/", "//host/"),
        (" https://me:pw@host/", " https://host/"),
        ("feed:https://me:pw@host/", "feed:https://host/"),
    ],
)
def test_a_secret_is_found_and_hidden(url, shown):
    assert (redact(url), has_secret(url)) == (shown, True)


@pytest.mark.parametrize(
    "url",
    ["https://host/@me?page=2", "host:8443/@me", "/home/me@corp/a", "./a@b.xml", "file:/a@b", ""],
)
def test_an_address_with_no_secret_is_shown_whole(url):
    assert (redact(url), has_secret(url)) == (url, False)


@given(
    st.sampled_from(["", "https://", "http://", "feed://", "feed:https://"]),
    st.text("ab:!$%&=+ ", max_size=6),
    st.sampled_from(["", "/", "?", "#", "@"]),
)
def test_no_password_survives(scheme, noise, awkward):
    assert redact(f"{scheme}me:x{noise}{awkward}hunter2@host/feed") == f"{scheme}host/feed"
