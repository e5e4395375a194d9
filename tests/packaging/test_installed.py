"""Builds and installs the product outside the checkout, and runs it there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
# Read before any test changes it: the installers, unlike the product, need the package index.
INSTALLER_ENVIRONMENT = dict(os.environ)


def install(*command, **variables):
    subprocess.run(command, env=INSTALLER_ENVIRONMENT | variables, check=True)


def assert_the_demo_runs(desktop, command):
    desktop.start_everything()
    demo = desktop.start_tray("demo", command=str(command))
    assert eventually(desktop.titles)[0].startswith("libexample")
    assert any(desktop.tray_item().pixels(22))
    assert str(ROOT) not in desktop.notifications()[0]["icon"]
    run("quit", command=command)
    assert demo.wait(10) == 0


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    assert shutil.which("uv"), "the tests need uv: run them with packaging/test.sh"
    monkeypatch.chdir(tmp_path)


def test_the_wheel_built_from_the_sdist_runs(desktop, tmp_path):
    install("uv", "build", "--quiet", "--out-dir", "dist", ROOT)
    (wheel,) = tmp_path.glob("dist/*.whl")
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    install("uv", "tool", "install", "--quiet", "--python", sys.executable, wheel, **places)
    assert_the_demo_runs(desktop, tmp_path / "bin/notice-tray")


def test_the_install_script_stages_under_destdir_what_runs_under_prefix(desktop, tmp_path):
    prefix, stage = tmp_path / "prefix", tmp_path / "stage"
    install(ROOT / "packaging/install.sh", PREFIX=str(prefix), DESTDIR=str(stage))
    assert not prefix.exists()
    (stage / prefix.relative_to("/")).rename(prefix)
    assert_the_demo_runs(desktop, prefix / "bin/notice-tray")

    script = f"""source {prefix}/share/bash-completion/completions/notice-tray
        COMP_WORDS=(notice-tray sta) COMP_CWORD=1
        _notice_tray_completion notice-tray; echo "${{COMPREPLY[@]}}" """
    path = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert subprocess.check_output(["bash", "-c", script], env=os.environ | path) == b"status\n"
