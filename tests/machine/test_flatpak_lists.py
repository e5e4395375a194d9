"""Flatpak's own files are read, so that no request is made and no text can shift a column."""

import gzip
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import run
from tests.support.rig import START
from tray.systems.flatpak import gvariant

BRAVE = "com.brave.Browser"


def date(path):
    os.utime(path, (START.timestamp(),) * 2)


def test_accepting_a_waiting_update_does_not_cover_the_next(rig, flatpaks, watch_browsers):
    flatpaks.install(BRAVE, "1.70")
    flatpaks.publish(BRAVE, "1.70")
    watch_browsers()
    run("accept", BRAVE, "--reason", "This one breaks a site")
    assert rig.verdict == "clear"
    flatpaks.publish(BRAVE, "1.70")
    rig.wait(seconds=40)
    assert rig.verdict == "affected"


def test_the_waiting_version_comes_from_the_remotes_appstream_data(rig, flatpaks, watch_browsers):
    flatpaks.install(BRAVE, "1.70")
    flatpaks.publish(BRAVE, "1.71")
    flatpaks.run("build-update-repo", flatpaks.repository)
    flatpaks.run("update", "--user", "--appstream")
    watch_browsers()
    assert [each.fixed for each in rig.packages] == ["1.71"]


def test_a_reason_for_an_end_of_life_never_becomes_the_version(rig, flatpaks, watch_browsers):
    flatpaks.install("org.mozilla.firefox", "131.0", end="Gone\t999.0\nfor good")
    watch_browsers()
    assert [each.installed for each in rig.findings] == ["131.0"]
    assert [u.problem.arguments["why"] for u in rig.machine.unchecked] == ["Gone 999.0 for good"]


@pytest.mark.parametrize(
    "cache", ["var/lib/flatpak/repo/tmp/cache", "home/me/.cache/flatpak/system-cache"]
)
def test_the_freshest_cache_counts_whoever_refreshed_it(
    rig, debian, flatpaks, watch_browsers, cache
):
    flatpaks.install(BRAVE, "1.70")
    flatpaks.run("remote-modify", "--user", "--url=https://127.0.0.1:9/", "shop")
    folders = ("var/lib/flatpak/repo/tmp/cache", "home/me/.cache/flatpak/system-cache")
    for folder in folders:
        summary = debian.write(
            f"{folder}/summaries/shop", (flatpaks.repository / "summary").read_bytes()
        )
        os.utime(summary, (START.timestamp() - 3600,) * 2)
    flatpaks.publish(BRAVE, "1.71")
    date(shutil.copy(flatpaks.repository / "summary", debian.root / cache / "summaries/shop"))
    watch_browsers()
    assert rig.verdict == "affected"


@pytest.mark.parametrize("is_newer", [True, False])
def test_an_oci_remote_is_judged_by_its_cached_index(
    rig, debian, flatpaks, watch_browsers, is_newer
):
    flatpaks.install(BRAVE, "1.70")
    commit = flatpaks.run("info", "--user", "--show-commit", BRAVE).strip()
    flatpaks.run("remote-modify", "--user", "--url=oci+https://127.0.0.1:9/", "shop")
    labels = {"org.flatpak.ref": f"app/{BRAVE}/{flatpaks.architecture}/stable"}
    image = {"Digest": f"sha256:{'0' * 64 if is_newer else commit}", "Labels": labels}
    index = json.dumps({"Results": [{"Name": "brave", "Lists": [{"Images": [image]}]}]})
    date(debian.write("var/lib/flatpak/oci/shop.index.gz", gzip.compress(index.encode())))
    watch_browsers()
    assert rig.verdict == ("affected" if is_newer else "clear")


@given(st.binary(max_size=600))
def test_damaged_data_is_only_ever_a_value_error(data):
    try:
        assert all(len(value) < len(data) for value in gvariant.dictionary(data).values())
    except ValueError as error:
        assert "outside" in str(error) or "offsets" in str(error)  # noqa: PT017
