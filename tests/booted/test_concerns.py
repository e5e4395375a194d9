"""For each concern: it is told, running its step ends it, and it is then quiet."""

import re
import shlex

APP = "org.example.Masked"


def assert_that_its_step_ends(guest, kind, words, *, after_hours=0):
    if after_hours:
        assert words not in guest.told()
        guest.age_concerns(after_hours)
    assert words in guest.told()
    done = guest.update(f"--concern={guest.concerns()[kind]}")
    assert kind not in guest.concerns(), done.stdout
    assert_quiet(guest)


def assert_quiet(guest):
    guest.told()  # which may say what was fixed
    guest.age_concerns(24 * 40)
    assert (guest.told(), guest.concerns(), guest.exit_code()) == ("", {}, 0)


def make_vulnerable(guest, name, *, is_exploited=False, **contents):
    guest.root(f"dpkg -i {guest.deb(name, guest.version())}")
    guest.offer(guest.deb(name, fixed := guest.version(), **contents))
    guest.advise(name, fixed, is_exploited=is_exploited)
    guest.user("notice-tray check")


def test_a_routine_fix_makes_no_pop_up(guest):
    make_vulnerable(guest, "routine")
    assert (guest.told(), guest.exit_code()) == ("", 3)
    guest.root("unattended-upgrade")
    assert (guest.told(), guest.exit_code()) == ("", 0)


def test_an_exploited_flaw_is_fixed_despite_a_dead_repository(guest):
    make_vulnerable(guest, "urgent", is_exploited=True)
    guest.write("etc/apt/sources.list.d/dead.list", "deb [trusted=yes] copy:/srv/gone gone main\n")
    try:
        assert "urgent" in guest.told()
        done = guest.update()
    finally:
        guest.root("rm /etc/apt/sources.list.d/dead.list")
    assert done.returncode == 0, done.stdout
    assert "Fixed: urgent. Up to date" in done.stdout
    assert_quiet(guest)


def test_a_held_package_is_let_through_when_the_user_says_so(guest):
    make_vulnerable(guest, "kept")
    guest.root("apt-mark hold kept")
    assert "kept" in guest.told()
    assert guest.user("notice-tray update", check=False).returncode == 3
    assert guest.update("kept").returncode == 0
    assert_quiet(guest)


def test_a_pinned_package_is_let_through_when_the_user_says_so(guest):
    make_vulnerable(guest, "pinned")
    pin = "/etc/apt/preferences.d/pinned"
    guest.write(pin, "Package: pinned\nPin: release n=trixie-security\nPin-Priority: 50\n")
    try:
        guest.user("notice-tray check")
        assert guest.user("notice-tray update", check=False).returncode == 3
        done = guest.update("pinned")
        assert (done.returncode, pin in done.stdout) == (0, True)
        assert_quiet(guest)
    finally:
        guest.root(f"rm {pin}")


def test_apt_names_the_dependency_that_no_list_has(guest):
    make_vulnerable(guest, "needy", fields="Depends: nowhere\n")
    try:
        assert "Depends: nowhere" in guest.update("needy").stdout
        assert guest.exit_code() != 0
    finally:
        guest.root("dpkg --purge needy")


def test_apt_at_a_forgotten_prompt(guest):
    guest.root(f"dpkg -i {guest.deb('spare', guest.version())}")
    guest.root(f"dpkg -i {guest.deb('wanted', guest.version())}")
    guest.offer(guest.deb("wanted", fixed := guest.version()))
    guest.root("systemd-run --collect sh -c 'sleep 3000 | apt-get remove spare'")
    guest.root("until grep -q apt-get /proc/*/comm; do sleep 0.2; done; sleep 62")
    guest.advise("wanted", fixed, is_exploited=True)
    guest.user("notice-tray check")
    assert "wanted" in guest.told()
    guest.age_concerns(1.1)
    assert "stuck" in guest.told()
    assert guest.update().returncode == 0
    assert_quiet(guest)


def test_an_automatic_update_that_left_a_package_half_configured(guest):
    guest.root("touch /run/fail")
    make_vulnerable(guest, "fragile", files={"DEBIAN/postinst": "#!/bin/sh\n! test -e /run/fail\n"})
    guest.root("unattended-upgrade || true; rm /run/fail")
    assert_that_its_step_ends(guest, "unfinished-update", "left half done")


def test_a_dpkg_that_was_killed_a_moment_ago(guest):
    guest.root("touch /run/kill")
    script = "#!/bin/sh\nif rm /run/kill; then kill -9 $PPID; fi\n"
    make_vulnerable(guest, "cut", files={"DEBIAN/postinst": script})
    guest.root("apt-get upgrade -y || true")
    assert_that_its_step_ends(guest, "unfinished-update", "left half done")


def test_an_automatic_update_that_met_a_full_disk(guest):
    guest.root("mkdir -p /opt/full; mount -t tmpfs -o size=1M none /opt/full")
    try:
        make_vulnerable(guest, "large", files={"opt/full/data": "x" * 2**21})
        guest.root("unattended-upgrade || true")
        assert "attempt to update large failed" in guest.told()
    finally:
        guest.root("umount /opt/full")
    assert guest.update().returncode == 0
    assert_quiet(guest)


def test_a_fix_that_needs_a_newer_version_of_a_held_package(guest):
    guest.root(f"dpkg -i {guest.deb('base', guest.version())}; apt-mark hold base")
    guest.offer_from_vendor(guest.deb("base", needed := guest.version()))
    make_vulnerable(guest, "blocked", fields=f"Depends: base (>= {needed})\n")
    assert "apt-mark unhold base" in guest.update("blocked").stdout
    assert_quiet(guest)


def test_a_service_that_does_not_start_again_is_named_in_the_last_line(guest):
    program = {"usr/bin/frail": (guest.folder / "usr/bin/sleep").read_bytes()}
    guest.root(f"dpkg -i {guest.deb('frail', guest.version(), files=program)}")
    once = "ExecStartPre=mkdir /run/frail\nExecStart=/usr/bin/frail 3000"
    guest.write("etc/systemd/system/frail.service", f"[Service]\n{once}\n")
    guest.root("rm -rf /run/frail; systemctl daemon-reload; systemctl restart frail; sleep 2")
    guest.offer(guest.deb("frail", fixed := guest.version(), files=program))
    guest.advise("frail", fixed)
    guest.user("notice-tray check")
    guest.root("NEEDRESTART_SUSPEND=1 apt-get upgrade -y")
    assert "did not start again" in guest.update().stdout.splitlines()[-1]


def test_an_unmet_dependency(guest):
    library = f"library{guest.serial}"
    guest.offer(guest.deb(library, "1"))
    needy = guest.deb("needy", guest.version(), fields=f"Depends: {library}\n")
    guest.root(f"dpkg -i {needy} || true")
    assert_that_its_step_ends(guest, "unfinished-update", "left half done")
    guest.root(f"dpkg --purge needy {library}")


def test_a_timer_that_was_turned_off(guest):
    guest.root("systemctl disable --now apt-daily-upgrade.timer")
    assert_that_its_step_ends(guest, "updater", "apt-daily-upgrade.timer is off", after_hours=73)


def test_origins_that_match_nothing(guest):
    guest.write("etc/apt/apt.conf.d/51none", "#clear Unattended-Upgrade::Origins-Pattern;\n")
    guest.root(f"dpkg -i {(deb := guest.deb('any', guest.version()))}")
    guest.offer(deb)
    try:
        assert_that_its_step_ends(guest, "updater", "no security fix", after_hours=73)
    finally:
        guest.root("cd /etc/apt/apt.conf.d; rm -f 51none 52unattended-upgrades-local")


def test_a_list_that_was_cut_short(guest):
    guest.root("cd /var/lib/apt/lists; truncate -s 100 *_trixie_main_*Packages*; touch .")
    assert_that_its_step_ends(guest, "doubt", "cut short", after_hours=73)


def test_a_masked_flatpak(guest):
    guest.offer_flatpak(APP, is_browser=True)
    guest.root(f"flatpak install -y --or-update shop {APP}; flatpak mask {APP}")
    guest.offer_flatpak(APP, is_browser=True)
    assert "Masked" in guest.told()
    assert guest.update(APP).returncode == 0
    assert_quiet(guest)


def services_after_a_fix_to(guest, package):
    """Gives our answer, and needrestart's."""
    guest.offer(guest.rebuilt(package))
    guest.root("NEEDRESTART_SUSPEND=1 apt-get upgrade -y")
    restart = guest.json("affected")["restart"]
    theirs = re.findall(r"NEEDRESTART-SVC: (.*)\.service", guest.root("needrestart -b -l").stdout)
    return {each["name"] for each in restart["services"]}, set(theirs)


def test_sshd_that_was_not_restarted_after_its_fix(guest):
    guest.reboot()
    assert services_after_a_fix_to(guest, "openssh-server") == ({"ssh"}, {"ssh"})
    assert guest.exit_code() == 1
    assert_that_its_step_ends(guest, "restart", "Restart ssh")


def test_a_program_that_was_removed_while_it_runs(guest):
    program = {"usr/bin/doomed": (guest.folder / "usr/bin/sleep").read_bytes()}
    guest.root(f"dpkg -i {guest.deb('doomed', guest.version(), files=program)}")
    guest.advise("doomed", guest.version())
    guest.root("systemd-run -q --collect --unit=doomed --uid=owner doomed 600")
    try:
        guest.user("notice-tray check")
        guest.root("apt-get remove -y doomed")
        assert "Restart doomed" in guest.told()
        assert guest.exit_code() == 1
    finally:
        guest.root("systemctl stop doomed")
    assert_quiet(guest)


def test_a_fix_to_libssl_needs_the_computer_restarted_since_logind_uses_it(guest):
    ours, theirs = services_after_a_fix_to(guest, "libssl3t64")
    assert {"ssh", "systemd-logind"} <= ours & theirs
    assert {name for name in ours - theirs if not name.startswith("user@")} == set()
    assert "Restart the computer" in guest.told()
    guest.reboot()
    assert_quiet(guest)


def test_firmware_from_the_real_fwupd(guest):
    """Its test device takes no real file, so the user accepts the risk."""
    guest.offer_firmware("CVE-2099-3000")
    try:
        guest.user("notice-tray check")
        (found,) = guest.json("affected")["packages"]
        assert (found["manager"], found["cves"]) == ("fwupd", ["CVE-2099-3000"])
        assert found["name"] in guest.told()
        assert "$ fwupdmgr" not in guest.update().stdout
        assert f"$ {found['remedy']}" in guest.update(found["name"]).stdout
        guest.user(f"notice-tray accept {shlex.quote(found['name'])} --reason 'It takes none'")
        assert_quiet(guest)
    finally:
        guest.root("rm /etc/fwupd/remotes.d/shop.conf; systemctl stop fwupd")
