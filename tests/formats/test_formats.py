import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import advisory, below, bentoo, fixed_in, item, json_feed, rss
from tests.support.rig import START
from tray.base.errors import UnreadableError
from tray.base.text import printable
from tray.formats.opml import read_opml
from tray.formats.parse import parse_feed
from tray.model.notices import DuplicateRole, FeedCompleteness
from tray.systems.interface import AdvisoryEntry, DataFileStats
from tray.systems.portage.glsa import read_advisories

URL = "https://site.example/news/feed?token=hunter2"
HTML = "&lt;p&gt;One &lt;b&gt;two&lt;/b&gt;&lt;/p&gt;&lt;p&gt;three&lt;/p&gt;"
RSS = f"""<rss version="2.0"><channel><title>Site</title><item><guid isPermaLink="false">7</guid>
<title>Café &amp; x &lt;1.2</title><link>/a?b=1&amp;c=2</link><description>{HTML}</description>
<pubDate>Fri, 25 Dec 2026 11:00:00 +0100</pubDate></item></channel></rss>"""
RDF = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel><title>Site</title></channel><item rdf:about="7"><title>Café &amp; x &lt;1.2</title>
<link>/a?b=1&amp;c=2</link><description>{HTML}</description><dc:date>2026-12-25T10:00Z</dc:date>
</item></rdf:RDF>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Site</title><entry><id>7</id>
<title>Café &amp; x &lt;1.2</title><link rel="enclosure" href="/no"/><link href="../a?b=1&amp;c=2"/>
<updated>2026-12-25T10:00:00</updated><content type="xhtml">
<div xmlns="http://www.w3.org/1999/xhtml"><p>One <b>two</b></p><p>three</p></div></content>
</entry></feed>"""
JSON = """{"version": "http://jsonfeed.org/version/1", "title": "Site", "items": [{"id": 7,
"title": "Café &#38; x <1.2", "url": "/a?b=1&c=2", "date_published": "25 Dec 2026 10:00 GMT",
"content_html": "<p>One <b>two</b></p><p>three</p>"}]}"""
XML = {"rss": RSS, "rss091": RSS.replace("2.0", "0.91"), "rdf": RDF, "atom": ATOM}
ALL = XML | {"json": JSON}


def declared(encoding):
    return lambda text: f'<?xml version="1.0" encoding="{encoding}"?>{text}'.encode(encoding)


SAVINGS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n\n  {text}\n\n".encode(),
    "control character": lambda text: text.replace("Caf", "Ca\bf").encode(),
}
XML_SAVINGS = {
    "latin-1": declared("iso-8859-1"),
    "gb18030": declared("gb18030"),
    "utf-16le with no bom": declared("utf-16le"),
    "utf-16be with no bom": declared("utf-16be"),
    "blank before declaration": lambda text: b"\r\n\n" + declared("utf-8")(text),
    "bom and blank": lambda text: b"\xef\xbb\xbf\n" + declared("utf-8")(text),
    "bare ampersand": lambda text: text.replace("&amp;", "&").encode(),
    "bare less-than": lambda text: text.replace("&lt;1", "<1").encode(),
    "html entity": lambda text: text.replace("é", "&eacute;").encode(),
    "own entity": lambda text: (
        '<!DOCTYPE x [<!ENTITY e "&#233;">]><!-- <html> -->' + text.replace("é", "&e;")
    ).encode(),
    "junk after the end": lambda text: f"{text}<!-- cached --> oops".encode(),
}


def assert_is_the_sample(document):
    (notice,) = document.notices
    assert (document.title, document.warnings) == ("Site", ())
    assert (notice.guid, notice.title, notice.text) == ("7", "Café & x <1.2", "One two\n\nthree")
    assert notice.url == "https://site.example/a?b=1&c=2"
    assert notice.published == datetime(2026, 12, 25, 10, tzinfo=UTC)


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
@pytest.mark.parametrize("text", ALL.values(), ids=ALL)
def test_every_format_reads_the_same_however_it_was_saved(text, save):
    assert_is_the_sample(parse_feed(save(text), URL))


@pytest.mark.parametrize("save", XML_SAVINGS.values(), ids=XML_SAVINGS)
@pytest.mark.parametrize("text", XML.values(), ids=XML)
def test_the_usual_xml_slips_change_nothing(text, save):
    assert_is_the_sample(parse_feed(save(text), URL))


@pytest.mark.parametrize(
    ("title", "encoding", "declaration", "served"),
    [
        ("Tīkla apkope", "windows-1257", None, "windows-1257"),
        ("Привет", "koi8-r", None, '"KOI8-R"'),
        ("服务器维护通知", "gbk", None, "gb2312"),
        ("Café", "latin-1", None, "ISO-8859-1"),
        ("Café — Привет", "utf-8", None, "ISO-8859-1"),
        ("Café", "utf-8", None, "windows-1251"),
        ("Café", "utf-8", None, "nonsense"),
        ("Привет", "utf-8", "utf-8", "ISO-8859-1"),
        ("Привет", "koi8-r", "koi8-r", "utf-8"),
        ("Привет", "koi8-r", "koi8-r", "ISO-8859-1"),
        ("セキュリティ", "iso-2022-jp", None, "iso-2022-jp"),
        ("Привет", "utf-16le", None, "utf-16le"),
        ("Plain", "ascii", None, "utf-16le"),
        ("Plain", "ascii", None, "hex"),
        ("תקלה", "iso-8859-8", "ISO-8859-8-I", "ISO-8859-1"),
        ("服务器维护通知", "gbk", None, "x-gbk"),
        ("서버 점검", "cp949", "windows-949", ""),
        ("Привет", "utf-16be", "utf-16", "utf-8"),
        ("Привет", "utf-8", "utf-16", "ISO-8859-1"),
        ("Привет", "koi8-r", "utf-16", "koi8-r"),
        ("Þjóðaröryggisráð: hääyöaie, atualização", "latin-1", None, "ISO-8859-1"),
    ],
)
def test_the_servers_charset_counts_only_where_nothing_else_tells(
    title, encoding, declaration, served
):
    start = f'<?xml version="1.0" encoding="{declaration}"?>' if declaration else ""
    body = (start + rss(title).decode()).encode(encoding)
    document = parse_feed(body, URL, f"text/xml; charset={served}")
    assert (document.notices[0].title, document.warnings) == (title, ())


@pytest.mark.parametrize(
    ("encoding", "declaration", "served", "cause"),
    [
        ("gbk", "utf-8", "gbk", "read as utf-8, but its server says gbk"),
        ("gbk", "iso-8859-1", "gbk", "read as cp1252, but its server says gbk"),
        ("gbk", "utf-8", "", "not valid utf-8, and names no other"),
        ("utf-8", "iso-8859-1", "", "looks like UTF-8"),
    ],
)
def test_a_declaration_that_the_bytes_contradict_is_a_warning(encoding, declaration, served, cause):
    text = f'<?xml version="1.0" encoding="{declaration}"?>{rss("服务器维护通知").decode()}'
    (warning,) = parse_feed(text.encode(encoding), URL, f"text/xml; charset={served}").warnings
    assert cause in str(warning)


@pytest.mark.parametrize("name", ["utf-16", "UTF-32", "cp037", "hex", "idna", "punycode"])
def test_a_declaration_that_could_not_be_written_in_its_own_encoding_is_ignored(name):
    body = f'<?xml version="1.0" encoding="{name}"?>{RSS}'.encode()
    assert_is_the_sample(parse_feed(body, URL))


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="iso-8859-1"?>'])
@pytest.mark.parametrize(
    ("title", "encoding"), [("Привет", "cp1251"), ("Ενημέρωση", "cp1253"), ("服务器维护", "gbk")]
)
def test_another_script_that_is_labelled_latin_1_is_a_warning(title, encoding, declaration):
    body = (declaration + rss(title).decode()).encode(encoding)
    (warning,) = parse_feed(body, URL, "text/xml; charset=ISO-8859-1").warnings
    assert "read as cp1252, but looks like another script" in str(warning)


@pytest.mark.parametrize("served", ["iso-8859-1", "windows-1251"])
@pytest.mark.parametrize("title", ["Störung", "Größe für März", "Привет, обновление"])
def test_undeclared_utf_8_with_a_bad_byte_is_read_right_or_has_a_warning(title, served):
    body = rss({"title": title, "description": "cut"}).replace(b"cut", b"cut\xc3 ")
    document = parse_feed(body, URL, f"text/xml; charset={served}")
    assert document.notices[0].title == title or "looks like UTF-8" in str(document.warnings[0])


@pytest.mark.parametrize("quoted", ['<meta charset="koi8-r">', '<?xml encoding="koi8-r"?>'])
def test_an_encoding_that_an_entry_names_is_not_the_feeds(quoted):
    body = RSS.replace("</item>", f"<comments><![CDATA[{quoted}]]></comments></item>")
    assert_is_the_sample(parse_feed(body.encode(), URL))


def test_one_entry_in_another_encoding_is_a_warning():
    body = rss("Обновление сервера завершено", "lost").replace(b"lost", "Сбой".encode("cp1251"))
    assert "some letters are lost" in str(parse_feed(body, URL).warnings[0])


def test_an_untitled_entry_gets_a_title_from_its_text_and_an_empty_one_is_skipped():
    document = parse_feed(rss({"description": "word " * 40}, {"guid": "empty"}), URL)
    (notice,) = document.notices
    assert (notice.title, notice.titled) == ("word " * 15 + "word…", False)
    assert "item empty" in str(document.warnings[0])


def test_only_a_guid_that_is_an_address_serves_as_the_link():
    entries = [{"guid": guid, "title": "t"} for guid in ("https://site.example/1", "12")]
    assert [n.url for n in parse_feed(rss(*entries), URL).notices] == [
        "https://site.example/1",
        None,
    ]


@pytest.mark.parametrize("serial", [7, 7.0, "7"])
def test_spellings_of_a_serial(serial):
    assert parse_feed(bentoo(serial=serial), URL).serial == 7


def test_the_bentoo_feed_is_the_whole_set_under_trusted_ids():
    document = parse_feed(bentoo(), URL)
    assert (document.extent, document.duplicate_role) == (
        FeedCompleteness.WHOLE,
        DuplicateRole.LEADS,
    )
    assert document.trusted_ids


@pytest.mark.parametrize(("expired", "codes"), [(True, ["feed-ended"]), (False, [])])
def test_a_json_feed_that_has_ended_says_so(expired, codes):
    document = parse_feed(json_feed(item("a"), expired=expired), URL)
    assert ([warning.code for warning in document.warnings], len(document.notices)) == (codes, 1)


def test_warnings_past_fifty_are_only_counted():
    warnings = parse_feed(rss(*[{"guid": "empty"}] * 53), URL).warnings
    assert (len(warnings), str(warnings[-1])) == (51, "and 3 more warnings")


def test_a_relative_link_inherits_no_secret():
    assert "hunter2" not in parse_feed(rss({"title": "t", "link": "#x"}), URL).notices[0].url


def test_unescaped_html_in_an_entry_loses_no_entry():
    body = rss("a", "b").replace(b"</item>", b"<description>x<br>y<p>z</description></item>")
    assert [(n.title, n.text) for n in parse_feed(body, URL).notices] == [
        ("a", "x\ny\n\nz"),
        ("b", "x\ny\n\nz"),
    ]


def test_nothing_that_a_feed_refers_to_is_opened(server, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    doctype = (
        f'<!DOCTYPE rss SYSTEM "{server.url()}" [<!ENTITY x SYSTEM "file://{tmp_path}/secret">]>'
    )
    body = doctype.encode() + rss({"title": "X", "description": f'<img src="{server.url()}">'})
    assert parse_feed(body.replace(b">X<", b">&x;<"), URL).notices[0].title == "&x;"
    assert not server.requests


LAUGHS = '<!DOCTYPE r [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><rss><channel>&b;</channel></rss>'
WIDE = f'<!DOCTYPE r [<!ENTITY a "{"x" * 30_000}">]><rss><channel>{"&a;" * 9999}</channel></rss>'
REFUSED = {
    "a web page, not a feed: a sign-in portal?": b"<!DOCTYPE html>\n<HTML><body>Sign in",
    "empty": b" \n",
    "neither RSS": b"Service unavailable",
    "no channel": b"<rss></rss>",
    "the feed is cut short": rss("a", "b")[:-40],
    "cut short at line 1": json_feed(item("a"))[:-9],
    "no list of items": b'{"error": "rate limit"}',
    "no JSON Feed version": b'{"items": []}',
    "none of its items": json_feed(1, {}),
    "too deep": b"[" * 100_000,
    "nest more than": b"<rss><channel>" + b"<a>" * 100_000 + b"</rss>",
    "more than 1,000 attributes": b"<feed %s/>" % b" ".join(b'a%d=""' % n for n in range(1001)),
    "more than 200 deep": b"<feed>" + b"<a>" * 200 + b"</a>" * 200 + b"</feed>",
    "too damaged": b"<feed>" + b"<br>" * 20_001 + b"</feed>",
    "are nested": LAUGHS.encode("utf-16"),
    "expand too far": WIDE.encode(),
}


@pytest.mark.parametrize(("reason", "body"), REFUSED.items(), ids=REFUSED)
def test_what_is_not_a_feed_is_refused_in_words(reason, body):
    with pytest.raises(UnreadableError) as caught:
        parse_feed(body, URL)
    assert reason in str(caught.value)


SEEDS = [*(text.encode() for text in ALL.values()), bentoo(item("a", affects=below("2")))]
SEEDS += [advisory(fixed_in("2")).encode(), b'<opml><body><outline xmlUrl="x"/></body></opml>']
SHARDS = [
    b"<",
    b"&#",
    b"]]>",
    b"<![",
    b"<!--",
    b'"',
    b"\\ud800",
    b"\0",
    b"&#xD800;",
    b"</item>",
    b"\xff",
]


@st.composite
def damaged(draw):
    body = draw(st.sampled_from(SEEDS))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(body)))
        insert = draw(st.sampled_from(SHARDS) | st.binary(max_size=4))
        body = body[:start] + insert + body[start + draw(st.integers(0, 12)) :]
    return body


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["cp", "slot", "ranges", "op", "ver", "type", "affects"]), inner
        )
    ),
    max_leaves=8,
)
ODD_ITEMS = st.dictionaries(st.sampled_from([*item("a"), "date_published", "summary"]), JSON_VALUES)


@settings(max_examples=600)
@given(st.binary() | damaged() | ODD_ITEMS.map(lambda odd: bentoo(item("a") | odd)))
def test_any_bytes_give_safe_notices_or_a_clean_error(home, body):
    (home / "glsa").write_bytes(body)
    for read in (
        lambda: parse_feed(body, URL).notices,
        lambda: [
            each.describe() if isinstance(each, AdvisoryEntry) else each
            for each in read_advisories({"1": home / "glsa"}, DataFileStats(START))
        ],
        lambda: read_opml(body),
    ):
        try:
            results = read()
        except UnreadableError as error:
            results = [error]
        for result in results:
            for field in ("guid", "title", "url", "summary", "text"):
                value = getattr(result, field, None) or ""
                assert value == printable(value), json.dumps(value)
