"""Builds and installs the product outside the checkout, and runs it there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run_installed
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
# Read before any test changes it: the installers, unlike the product, need the package index.
INSTALLER_ENVIRONMENT = dict(os.environ)


def install(*command, **variables):
    subprocess.run(command, env=INSTALLER_ENVIRONMENT | variables, check=True)


def assert_the_demo_runs_in_german(desktop, command, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    desktop.start_everything()
    demo = desktop.start_tray("demo", command=str(command))
    first = eventually(desktop.titles)[0]
    assert "Pakete brauchen Sicherheitsupdates, 1 ausgenutzt" in first
    item = desktop.tray_item()
    assert any(item.pixels(22))
    assert eventually(lambda: {"Jetzt prüfen", "Beenden"} <= item.menu().keys())
    assert str(ROOT) not in desktop.notifications()[0]["icon"]
    assert run_installed("quit", command=command).stdout == "Die Tray-Anwendung wurde beendet.\n"
    assert demo.wait(10) == 0


def install_as_tool(source, folder):
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    install("uv", "tool", "install", "--quiet", "--python", sys.executable, source, **places)
    return folder / "bin/notice-tray"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    assert shutil.which("uv"), "the tests need uv: run them with packaging/test.sh"
    monkeypatch.chdir(tmp_path)


def test_the_wheel_built_from_the_sdist_runs_in_german(desktop, tmp_path, monkeypatch):
    install("uv", "build", "--quiet", "--out-dir", "dist", ROOT)
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert_the_demo_runs_in_german(desktop, install_as_tool(wheel, tmp_path), monkeypatch)


def test_an_install_from_a_git_url_runs_in_german(desktop, tmp_path, monkeypatch):
    """From a repository of its own, since the checkout may be shallow, changed, or not git's."""
    repository = tmp_path / "repository"
    subprocess.run(["git", "init", "--quiet", repository], check=True)
    git = ["git", f"--git-dir={repository}/.git", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, *author, "commit", "--quiet", "--message=All"], cwd=ROOT, check=True)
    command = install_as_tool(f"git+{repository.as_uri()}", tmp_path)
    assert_the_demo_runs_in_german(desktop, command, monkeypatch)


def test_the_install_script_stages_under_destdir_what_runs_under_prefix(
    desktop, tmp_path, monkeypatch
):
    prefix, stage = tmp_path / "prefix", tmp_path / "stage"
    install(ROOT / "packaging/install.sh", PREFIX=str(prefix), DESTDIR=str(stage))
    assert not prefix.exists()
    (stage / prefix.relative_to("/")).rename(prefix)
    assert_the_demo_runs_in_german(desktop, prefix / "bin/notice-tray", monkeypatch)

    script = f"""source {prefix}/share/bash-completion/completions/notice-tray
        COMP_WORDS=(notice-tray sta) COMP_CWORD=1
        _notice_tray_completion notice-tray; echo "${{COMPREPLY[@]}}" """
    path = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert subprocess.check_output(["bash", "-c", script], env=os.environ | path) == b"status\n"

    install(ROOT / "packaging/install.sh", "--uninstall", PREFIX=str(prefix))
    assert [each for each in prefix.rglob("*") if not each.is_dir()] == []


def test_the_deb_carries_only_the_libraries_that_debian_lacks(tmp_path):
    install(ROOT / "packaging/deb/build.sh", tmp_path)
    subprocess.run(["dpkg-deb", "--extract", *tmp_path.glob("*.deb"), "root"], check=True)
    private = tmp_path / "root/usr/share/notice-tray"
    carried = {"inotify_simple.py", "univers", "licenses"}
    assert {each.name for each in private.iterdir()} == {"tray", "resources", *carried}
    assert {each.name for each in (private / "licenses").iterdir()} == {"inotify-simple", "univers"}
    script = "import tray, univers.arch, univers.debian, univers.rpm; print(univers.__file__)"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=private, text=True)
    assert found.startswith(str(private))
