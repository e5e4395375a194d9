<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.notice_tray.NoticeTray</id>
  <name>notice-tray</name>
  <summary>Security advisories and other notices in your system tray</summary>
  <summary xml:lang="de">Sicherheitshinweise und andere Meldungen in Ihrer Systemleiste</summary>
  <summary xml:lang="pt_BR">Boletins de segurança e outros avisos na bandeja do sistema</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      This notifier watches RSS, Atom and JSON feeds from the system tray and announces each new
      entry once. Its icon shows when a feed stops working, and one sentence says why.
    </p>
    <p xml:lang="de">Dieses Programm beobachtet RSS-, Atom- und JSON-Feeds aus der Systemleiste und meldet jeden neuen Eintrag einmal. Sein Symbol zeigt, wenn ein Feed nicht mehr funktioniert, und ein Satz nennt den Grund.</p>
    <p xml:lang="pt_BR">Este notificador acompanha feeds RSS, Atom e JSON a partir da bandeja do sistema e notifica cada entrada nova uma única vez. O ícone mostra quando um feed para de funcionar, e uma frase diz por quê.</p>
    <p>
      On Debian, Ubuntu, Fedora, Gentoo and related systems it shows which installed packages
      have security advisories, and the command that fixes them.
    </p>
    <p xml:lang="de">Unter Debian, Ubuntu, Fedora, Gentoo und verwandten Systemen zeigt es, für welche installierten Pakete es Sicherheitshinweise gibt, und den Befehl, der die Lücken schließt.</p>
    <p xml:lang="pt_BR">No Debian, Ubuntu, Fedora, Gentoo e sistemas derivados, mostra quais pacotes instalados têm boletins de segurança e o comando que os corrige.</p>
  </description>
  <launchable type="desktop-id">notice-tray.desktop</launchable>
  <provides>
    <binary>notice-tray</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.5.0" date="2027-01-01"/>
    <release version="0.4.0" date="2026-12-29"/>
    <release version="0.3.0" date="2026-12-28"/>
    <release version="0.2.0" date="2026-12-26"/>
    <release version="0.1.0" date="2026-12-25"/>
  </releases>
</component>
