<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.notice_tray.NoticeTray</id>
  <name>notice-tray</name>
  <summary>Security advisories and other notices in your system tray</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      This notifier watches RSS, Atom and JSON feeds from the system tray and announces each new
      entry once. Its icon shows when a feed stops working, and one sentence says why.
    </p>
    <p>
      On Gentoo and Bentoo it also shows Portage news, and the security advisories that affect
      the installed packages.
    </p>
  </description>
  <launchable type="desktop-id">notice-tray.desktop</launchable>
  <provides>
    <binary>notice-tray</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.2.0" date="2026-12-26"/>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
