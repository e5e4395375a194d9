"""Builds feeds and Portage trees for tests."""

import json
import shutil
from xml.sax.saxutils import escape

from tests.support import publishing


def item(id, type="news", severity="info", affects=(), **fields):
    extension = {"type": type, "severity": severity, "affects": affects}
    url = f"https://notices.example/{id}"
    return {
        "id": id,
        "title": id,
        "url": url,
        "content_text": "Text.",
        "_bentoo": extension,
    } | fields


def below(version, package="dev-libs/foo", **more):
    return [{"cp": package, "ranges": [{"op": "<", "ver": version}], **more}]


def json_feed(*items, **fields):
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Test Feed", "items": items}
    return json.dumps(feed | fields).encode()


def bentoo(*items, serial=1, expires="2100-01-01T00:00:00Z"):
    return json_feed(*items, _bentoo={"serial": serial, "expires": expires})


def rss(*entries, title="Test Feed"):
    """An entry is a dict of elements, or a word that serves as its guid, title and link."""

    def element(entry):
        if isinstance(entry, str):
            entry = {"guid": entry, "title": entry, "link": f"https://news.example/{entry}"}
        return "".join(f"<{name}>{escape(value)}</{name}>" for name, value in entry.items())

    items = "".join(f"<item>{element(entry)}</item>\n" for entry in entries)
    return f'<rss version="2.0"><channel><title>{title}</title>\n{items}</channel></rss>'.encode()


def status_update(word):
    when = "<small>Dec <var data-var='date'> 1</var>, <var data-var='time'>11:00</var> UTC</small>"
    return f"<p>{when}<br><strong>{word}</strong> - Some words.</p>"


def status_page(*updates):
    """A Statuspage feed with one incident. The newest update comes first."""
    html = "".join(map(status_update, updates))
    return f"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Example Status</title><entry>
        <id>tag:status.example,2005:Incident/1</id><title>Outage</title>
        <content type="html">{escape(html)}</content></entry></feed>""".encode()


def advisory(ranges, package="dev-libs/foo", impact="normal", arch="*", title="Foo: overflow"):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <glsa><title>{title}</title><synopsis>Foo can
          crash.</synopsis><announced>2026-05-04</announced>
        <affected><package name="{package}" arch="{arch}">{ranges}</package></affected>
        <description><p>A <b>bad</b> bug.</p></description><impact type="{impact}"/>
        <resolution><p>Upgrade:</p><code>
            # emerge --sync
            # emerge foo
        </code></resolution></glsa>"""


def fixed_in(version):
    fixed = f'<unaffected range="ge">{version}</unaffected>'
    return f'{fixed}<vulnerable range="lt">{version}</vulnerable>'


class Portage:
    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    def write(self, name, text):
        """Replaces the file by renaming, as Portage does."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(".new").write_bytes(text.encode())
        path.with_name(".new").rename(path)

    def install(self, package, slot="0", repository="bentoo"):
        self.write(f"var/db/pkg/{package}/SLOT", f"{slot}\n")
        self.write(f"var/db/pkg/{package}/repository", f"{repository}\n")

    def uninstall(self, package):
        shutil.rmtree(self.root / "var/db/pkg" / package)

    def news(self, id, title="Portage's title", language="en", location="var/db/repos/gentoo"):
        text = (
            f"Title: {title}\nPosted: 2026-08-02\nRevision: 1\n\nFirst\nparagraph.\n\n  indented\n"
        )
        self.write(f"{location}/metadata/news/{id}/{id}.{language}.txt", text)

    def list_unread(self, *ids, repository="gentoo"):
        self.write(f"var/lib/gentoo/news/news-{repository}.unread", "".join(f"{i}\n" for i in ids))

    def sync(self, day):
        self.write("var/db/repos/gentoo/metadata/timestamp.chk", f"{day:%a, %d %b %Y %T} +0000")

    def advise(self, id, xml):
        self.sync(publishing.day)
        if not (self.root / "var/db/pkg/sys-apps").exists():  # as on any real Gentoo
            self.install("sys-apps/portage-3", repository="gentoo")
        self.write(f"var/db/repos/gentoo/metadata/glsa/glsa-{id}.xml", xml)
