"""Builds Debian, Ubuntu and rpm systems, and advisories for them.

debian = DebianRoot(home / "root")
debian.install("libssl3", "3.0.1-1", source="openssl")
url = server.serve(tracker_list(dsa("DSA-1-1", {"openssl": "3.0.2-1"})))
"""

import gzip
import json
import os
import shutil
import subprocess
import tempfile
import zlib
from email.utils import format_datetime
from hashlib import sha256
from pathlib import Path
from xml.sax.saxutils import escape

from tests.support import publishing
from tray.systems.becoming_root import cure
from tray.systems.detection import detect


class Root:
    def __init__(self, root, **os_release):
        self.root = root
        self.write("etc/os-release", "".join(f'{k}="{v}"\n' for k, v in os_release.items()))

    def write(self, name, content):
        """Replaces the file by renaming, as package managers do."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(".new").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path.with_name(".new").rename(path)


class DpkgRoot(Root):
    def __init__(self, root, **os_release):
        super().__init__(root, **os_release)
        self.packages, self.suites = {}, set()
        self.install("dpkg", "1.21.22")

    def install(self, name, version, *, arch="amd64", **details):
        """Or upgrades it. `details` are those of `stanza`."""
        self.packages[name, arch] = stanza(name, version, arch=arch, **details)
        self.save()

    def remove(self, name, arch="amd64"):
        del self.packages[name, arch]
        for files in self.root.glob(f"var/lib/dpkg/info/{name}[.:]*list"):
            files.unlink()
        self.save()

    def give_files(self, name, files):
        """Writes the package's files, and dpkg's list of them. `files` has their contents."""
        for path, content in files.items():
            os.utime(self.write(path, content), (publishing.day.timestamp(),) * 2)
        self.write(f"var/lib/dpkg/info/{name}.list", "".join(f"/{path}\n" for path in files))

    def offer(self, suite, versions, *, depends=None, **release):
        """Gives apt a list. `versions` and `depends` are by package."""
        lists, self.suites = "var/lib/apt/lists/mirror.example_dists", {*self.suites, suite}
        entry = "deb [trusted=yes] https://mirror.example {} main\n"
        self.write("etc/apt/sources.list", "".join(map(entry.format, sorted(self.suites))))
        stanzas = "\n".join(
            f"Package: {name}\nVersion: {version}\nArchitecture: amd64\nFilename: x.deb\nSize: 1\n"
            + (f"Depends: {depends[name]}\n" if name in (depends or {}) else "")
            for name, version in {"dpkg": "1.21.22", **versions}.items()
            if version
        ).encode()
        listed = f"\n {sha256(stanzas).hexdigest()} {len(stanzas)} main/binary-amd64/Packages"
        fields = {
            "Suite": suite,
            "Date": format_datetime(publishing.day),
            **release,
            "SHA256": listed,
        }
        self.write(f"{lists}_{suite}_Release", "".join(f"{k}: {v}\n" for k, v in fields.items()))
        self.write(f"{lists}_{suite}_main_binary-amd64_Packages", stanzas)

    def save(self):
        self.write("var/lib/dpkg/status", "".join(sorted(self.packages.values())))


def stanza(
    name,
    version,
    *,
    source=None,
    status="install ok installed",
    arch="amd64",
    depends=None,
    provides=None,
):
    fields = {"Package": name, "Status": status, "Architecture": arch, "Source": source}
    fields |= {
        "Version": version,
        "Depends": depends,
        "Provides": provides,
        "Description": "A package\n Version: 0",
    }
    return "".join(f"{key}: {value}\n" for key, value in fields.items() if value) + "\n"


class DebianRoot(DpkgRoot):
    """Supported for good, unless `SUPPORT_END` is given, so that tests don't age."""

    def __init__(self, root, version="12", codename="bookworm", **more):
        fields = {"ID": "debian", "NAME": "Debian GNU/Linux", "SUPPORT_END": "2100-01-01"}
        super().__init__(root, VERSION_ID=version, VERSION_CODENAME=codename, **fields | more)


class DebianTestingRoot(DpkgRoot):
    """Or unstable, which only its lists tell apart."""

    def __init__(self, root):
        super().__init__(root, ID="debian", NAME="Debian GNU/Linux", VERSION_CODENAME="forky")


def per_release_file(flaws):
    """`flaws` has, by CVE, its source package and the version that fixed it in unstable."""
    names = "".join(f"{cve},,A flaw\n" for cve in flaws)
    rows = (f"{source},{n},S   ,{fixed},\n" for n, (source, fixed) in enumerate(flaws.values()))
    return zlib.compress(f"VERSION 1\n{names}\n{''.join(rows)}\nabsent,absent\n".encode())


class UbuntuRoot(DpkgRoot):
    def __init__(self, root, version="24.04", codename="noble", **more):
        fields = {"ID": "ubuntu", "NAME": "Ubuntu", "SUPPORT_END": "2100-01-01"}
        super().__init__(root, VERSION_ID=version, UBUNTU_CODENAME=codename, **fields | more)
        self.write("etc/lsb-release", f"DISTRIB_CODENAME={codename}\n")

    def attach_pro(self):
        self.write("var/lib/ubuntu-advantage/status.json", json.dumps({"attached": True}))


class RpmRoot(Root):
    """Has a real database, made with rpmbuild and rpm."""

    def __init__(self, root, **more):
        fields = {"ID": "fedora", "NAME": "Fedora Linux", "VERSION_ID": "43"}
        super().__init__(root, **fields | {"SUPPORT_END": "2100-01-01"} | more)
        self.database = root / "usr/lib/sysimage/rpm"

    def install(
        self,
        packages,
        *,
        source="source",
        beside=False,
        module=None,
        arch="x86_64",
        vendor=None,
        provides=None,
    ):
        """`packages` maps names to `[epoch:]version-release`. With `beside`, old builds stay."""
        spec = f"Name: {source}\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\n"
        label = module and (module if module.count(":") == 3 else f"{module}:1:abc")
        spec += f"ModularityLabel: {label}\n" if label else ""
        spec += f"Vendor: {vendor}\n" if vendor else ""
        spec += "%description\n"
        for name, full in packages.items():
            epoch, version, release = _parts(full)
            spec += f"%package -n {name}\nSummary: s\nEpoch: {epoch}\nVersion: {version}\n"
            spec += f"Provides: {provides}\n" if provides else ""
            spec += f"Release: {release}\n%description -n {name}\n%files -n {name}\n"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "p.spec").write_text(spec)
            where = [f"--define={macro} {folder}" for macro in ("_topdir", "_tmppath", "_dbpath")]
            _run("rpmbuild", "-bb", f"--target={arch}", *where, f"{folder}/p.spec")
            self._rpm("-i" if beside else "-U", "--force", *Path(folder).rglob("*.rpm"))

    def remove(self, name):
        self._rpm("-e", name)

    def cache(self, data, repository="updates", folder="var/cache/dnf", suffix=".gz"):
        """`data` is XML as text, to be packed with gzip, or bytes to be stored as they are."""
        tail = "" if "zypp" in folder else "-0123456789abcdef"
        packed = gzip.compress(data.encode()) if isinstance(data, str) else data
        path = self.write(f"{folder}/{repository}{tail}/repodata/a-updateinfo.xml{suffix}", packed)
        os.utime(path, (publishing.day.timestamp(),) * 2)
        return path

    def clean_cache(self):
        shutil.rmtree(self.root / "var/cache")

    def _rpm(self, mode, *arguments):
        quiet = ["--justdb", "--nodeps", "--noscripts", "--noplugins"]
        quiet += [] if mode == "-e" else ["--ignorearch"]
        _run("rpm", "--dbpath", self.database, mode, *quiet, *arguments)


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def _parts(full):
    epoch, _, rest = full.rpartition(":")
    return epoch or "0", *rest.split("-")


def dsa(id, fixes, *, cves=("CVE-2026-1000",), codename="bookworm", day="04 May 2026"):
    """`fixes` maps source packages to fixed versions."""
    lines = [f"[{day}] {id} {' '.join(fixes)} - security update", f"\t{{{' '.join(cves)}}}"]
    lines += [f"\t[{codename}] - {source} {version}" for source, version in fixes.items()]
    return "".join(f"{line}\n" for line in lines)


def tracker_list(*entries, day=None, series="DSA", others=30):
    """With `others` behind, so that dropping one of `entries` doesn't look like a cut."""
    day = f"{day or publishing.day:%d %b %Y}"
    rest = (dsa(f"{series}-{n}-9", {f"absent{n}": "1.0-1"}, day=day) for n in range(others))
    return "".join((*entries, *rest)).encode()


def tracker_file(*rows, others=0, year=2026):
    """A row is (source, CVE, flags, unstable's fix, other fixed versions)."""
    flaws = list(dict.fromkeys(row[1] for row in rows))
    flaws += [f"CVE-{year}-9{n:04}" for n in range(others)]
    places = {flaw: place for place, flaw in enumerate(flaws)}
    sections = (
        "".join(f"{flaw},,Words about {flaw}, and more ...\n" for flaw in flaws),
        "".join(f"{s},{places[c]},{flags},{u},{o}\n" for s, c, flags, u, o in rows),
        "absent,absent libabsent1\n",
    )
    return zlib.compress(("VERSION 1\n" + "\n".join(sections)).encode())


def usn(
    id, fixes=(), *, kernel=None, severity="Medium", pro=False, cves=("CVE-2026-1000",), text=""
):
    """`fixes` maps binary packages to versions; `kernel` is (a pattern for uname, a version)."""
    return {
        "id": id,
        "fixes": dict(fixes),
        "kernel": kernel,
        "severity": severity,
        "comment": "Available with Ubuntu Pro: https://ubuntu.com/pro" if pro else "Long Term",
        "cves": cves,
        "text": text or "It was discovered that input was mishandled.",
    }


def oval(*notices, codename="noble", day=None):
    """A file that OpenSCAP can evaluate too."""
    parts = {name: [] for name in ("definitions", "tests", "objects", "states", "variables")}

    def ref(kind, number=None):
        return f"oval:com.ubuntu.{codename}:{kind}:{number or len(parts['tests']) + 1}"

    def test(kind, subject, field, operation, value, variable=""):
        space = kind.partition(":")[0]
        datatype = ' datatype="debian_evr_string"' if operation == "less than" else ""
        tst, obj, ste = ref("tst"), ref("obj"), ref("ste")
        parts["variables"].append(variable)
        parts["objects"].append(f'<{kind}_object id="{obj}" version="1">{subject}</{kind}_object>')
        parts["states"].append(
            f'<{kind}_state id="{ste}" version="1"><{space}:{field}{datatype} '
            f'operation="{operation}">{escape(value)}</{space}:{field}></{kind}_state>'
        )
        parts["tests"].append(
            f'<{kind}_test id="{tst}" version="1" check="at least one" comment="c">'
            f'<{space}:object object_ref="{obj}"/><{space}:state state_ref="{ste}"/></{kind}_test>'
        )
        return tst

    def package_test(name, version):
        variable = (
            f'<constant_variable id="{ref("var")}" version="1" datatype="string" comment="c">'
            f"<value>{escape(name)}</value></constant_variable>"
        )
        subject = f'<linux:name var_ref="{ref("var")}" var_check="at least one"/>'
        version = version if ":" in version else f"0:{version}"
        return test("linux:dpkginfo", subject, "evr", "less than", version, variable)

    def kernel_tests(pattern, version):
        uname = ref("obj")
        yield test("unix:uname", "", "os_release", "pattern match", pattern)
        variable = (
            f'<local_variable id="{ref("var")}" version="1" datatype="debian_evr_string" '
            'comment="c"><concat><literal_component>0:</literal_component>'
            r'<regex_capture pattern="^([\d.]+-\d+)">'
            f'<object_component object_ref="{uname}" item_field="os_release"/>'
            "</regex_capture></concat></local_variable>"
        )
        subject = f"<ind:var_ref>{ref('var')}</ind:var_ref>"
        yield test("ind:variable", subject, "value", "less than", f"0:{version}", variable)

    for number, notice in enumerate(notices, 1):
        criterion = f'<criterion test_ref="{{}}" comment="{notice["comment"]}"/>'.format
        criteria = "".join(criterion(package_test(*fix)) for fix in notice["fixes"].items())
        if notice["kernel"]:
            both = "".join(map(criterion, kernel_tests(*notice["kernel"])))
            criteria += f'<criteria operator="AND">{both}</criteria>'
        cves = "".join(f'<reference source="CVE" ref_id="{cve}"/>' for cve in notice["cves"])
        parts["definitions"].append(
            f'<definition id="{ref("def", number)}" version="1" class="patch"><metadata>'
            f"<title>{notice['id']} -- A vulnerability</title>{cves}"
            f"<description>{escape(notice['text'])}  Update Instructions: upgrade</description>"
            f'<advisory><severity>{notice["severity"]}</severity><issued date="2026-05-04"/>'
            f'</advisory></metadata><criteria operator="OR">{criteria}</criteria></definition>'
        )
    base = "http://oval.mitre.org/XMLSchema/oval-definitions-5"
    body = "\n".join(f"<{name}>{''.join(items)}</{name}>" for name, items in parts.items())
    return (
        f'<oval_definitions xmlns="{base}" xmlns:ind="{base}#independent" xmlns:unix="{base}#unix" '
        f'xmlns:linux="{base}#linux" xmlns:oval="http://oval.mitre.org/XMLSchema/oval-common-5">'
        "<generator><oval:schema_version>5.11.1</oval:schema_version>"
        f"<oval:timestamp>{day or publishing.day:%FT%T}</oval:timestamp></generator>"
        f"{body}</oval_definitions>"
    ).encode()


def update(id, fixes, *, type="security", severity="", arch="x86_64", module=None, text=""):
    """`fixes` maps packages to `[epoch:]version-release`; `module` is `name:stream`."""
    listed = '<module name="{}" stream="{}"/>'.format(*module.split(":")) if module else ""
    for name, full in fixes.items():
        listed += '<package name="{}" arch="{}" epoch="{}" version="{}" release="{}"/>'.format(
            name, arch, *_parts(full)
        )
    return (
        f'<update type="{type}" status="stable" version="7"><id>{id}</id><title>An update</title>'
        f'<severity>{severity}</severity><issued date="2026-05-04 10:00:00"/>'
        f"<description>{escape(text or 'Fixes CVE-2026-1000.')}</description>"
        f"<pkglist><collection>{listed}</collection></pkglist></update>\n"
    )


def updateinfo(*updates, day=None):
    if updates:
        recent = f'<update type="bugfix"><issued date="{day or publishing.day:%F}"/></update>'
        updates = (*updates, recent)
    return f'<?xml version="1.0"?>\n<updates>{"".join(updates)}</updates>'


def catalog(*cves, day=None):
    """As CISA's. It always has one more, since an empty one is refused."""
    date = (day or publishing.day).date().isoformat()
    entries = [{"cveID": cve, "dateAdded": "2026-03-03"} for cve in (*cves, "CVE-1999-0001")]
    released = f"{date}T00:00:00.0000Z"
    return json.dumps(
        {"dateReleased": released, "count": len(entries), "vulnerabilities": entries}
    ).encode()


def upgrade_command(root, targets):
    """Of the first package manager, for just those packages."""
    return cure(root, *detect(root)[0].upgrade_steps(list(targets), only=True)).command or None
