"""The files in packaging/, checked by the tools that will read them."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from tray import __version__
from tray.cli.main import cli

ROOT = Path(__file__).parents[2]
PACKAGING = ROOT / "packaging"
OVERLAY = PACKAGING / "gentoo"
COMMANDS = {name: cli.get_command(None, name) for name in cli.list_commands(None)}


def output(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFIX", str(tmp_path))
    output(PACKAGING / "install.sh", "--data-only")
    return tmp_path


def test_the_desktop_entry_is_valid_and_has_its_icons(prefix):
    assert output("desktop-file-validate", prefix / "share/applications/notice-tray.desktop") == ""
    icons = prefix.glob("share/icons/hicolor/*/apps/notice-tray.*")
    assert {icon.parts[-3] for icon in icons} == {"48x48", "128x128", "scalable"}


def test_the_appstream_metadata_lacks_only_a_homepage(prefix):
    (metainfo,) = prefix.glob("share/metainfo/*")
    result = subprocess.run(
        ["appstreamcli", "validate", "--no-net", metainfo], capture_output=True, text=True
    )
    faults = re.findall(r"(?m)^[EW]: \S+ (\S+)", result.stdout)
    assert "Validation" in result.stdout + result.stderr
    assert set(faults) <= {"url-homepage-missing"}


@pytest.mark.parametrize("unit", ["notice-tray.service", "notice-tray-watch.service"])
def test_the_unit_is_valid_and_starts_the_installed_command(prefix, monkeypatch, unit):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(prefix))
    verify = [
        "systemd-analyze",
        "--user",
        "--man=no",
        "verify",
        prefix / "lib/systemd/user" / unit,
    ]
    assert (
        f"{prefix}/bin/notice-tray" in subprocess.run(verify, capture_output=True, text=True).stderr
    )
    (prefix / "bin").mkdir()
    (prefix / "bin/notice-tray").touch(0o755)
    assert "notice-tray" not in output(*verify)


def test_the_man_page_is_clean_and_names_every_command_and_option(prefix):
    page = output(
        "man", "--warnings", "--no-hyphenation", "-l", prefix / "share/man/man1/notice-tray.1"
    )
    assert "warning:" not in page
    for name, command in COMMANDS.items():
        assert re.search(rf"(?m)^ +{name}\b", page), name
        for option in (o for parameter in shown(command) for o in parameter.opts if o[0] == "-"):
            assert option in page


def test_the_scripts_pass_shellcheck(monkeypatch):
    monkeypatch.chdir(ROOT)
    scripts = [path for kind in ("sh", "bash", "ebuild") for path in PACKAGING.rglob(f"*.{kind}")]
    scripts += [PACKAGING / name for name in ("arch/PKGBUILD", "deb/postinst", "deb/prerm")]
    assert output("shellcheck", "--external-sources", ".ci/run", *scripts) == ""


def test_every_file_has_the_same_version():
    assert next(OVERLAY.glob("app-admin/*/*.ebuild")).name == f"notice-tray-{__version__}.ebuild"
    assert f"notice-tray-{__version__}.ebuild" in (ROOT / "docs/installing.md").read_text()
    assert f"pkgver={__version__}\n" in (PACKAGING / "arch/PKGBUILD").read_text()
    assert f'"notice-tray {__version__}"' in (PACKAGING / "notice-tray.1").read_text()
    assert f'<release version="{__version__}"' in next(PACKAGING.glob("*.xml")).read_text()


def test_the_ebuild_lists_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = (re.match(r"[\w.-]+", each)[0].lower() for each in project["dependencies"])
    wanted = {re.sub(r"[._]", "-", name).replace("pyside6-essentials", "pyside") for name in names}
    ebuild = next(OVERLAY.glob("app-admin/*/*.ebuild")).read_text()
    assert set(re.findall(r"dev-python/([a-z0-9]+(?:-[a-z]+)*)", ebuild)) == wanted


@pytest.mark.parametrize("files", [("deb/control", "deb/build.sh"), ("arch/PKGBUILD",)])
def test_each_package_depends_on_or_carries_every_library(files):
    text = "".join((PACKAGING / name).read_text() for name in files)
    text = text.replace("'python>=3.14'", "zstd")  # which has it built in
    for needed in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        name = re.match(r"(?:backports\.|Py(?=YAML))?(\w+)", needed)[1]
        assert name.lower().replace("_", "-") in text


@pytest.mark.parametrize("name", ["inotify-simple", "univers", "w3lib"])
def test_the_overlay_has_each_locked_package_that_gentoo_lacks(name):
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    (locked,) = (each for each in packages if each["name"] == name)
    folder = OVERLAY / "dev-python" / name
    ebuild = (folder / f"{name}-{locked['version']}.ebuild").read_text()
    needed = {each["name"] for each in locked.get("dependencies", ())}
    assert needed <= set(re.findall(r"dev-python/([a-z-]+?)(?:-\d|\[)", ebuild))
    _, file, size, *_ = (folder / "Manifest").read_text().split()
    files = {each["url"].split("/")[-1]: each for each in (locked["sdist"], *locked["wheels"])}
    assert files[file]["size"] == int(size)


def test_the_manual_names_every_command_and_option():
    manual = (ROOT / "docs/commands.md").read_text()
    for name, command in COMMANDS.items():
        assert f"`{name}" in manual
        for option in (o for parameter in shown(command) for o in parameter.opts if o[0] == "-"):
            assert option in manual


def shown(command):
    return [each for each in command.params if not getattr(each, "hidden", False)]
