"""Formats the report as one HTML page that loads nothing else.

The page is built as an element tree, so text is escaped and can't become markup.
"""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from tray import RESOURCES, __version__
from tray.base.text import is_web_link, one_line, printable
from tray.i18n.language import _, chosen, day, time_of_day
from tray.machine import package_words, status_words
from tray.machine.listing import AdvisoryGroup
from tray.machine.packages import AcceptanceSummary, PackageSection, SourcePackage
from tray.machine.plan import usual_command
from tray.report import Report

BEGINNING = "<!DOCTYPE html>\n<!-- A report by notice-tray -->\n"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def text(report: Report) -> str:
    title = _("Security report for {host}").format(host=report.host)
    page = Element("html", lang=chosen().replace("_", "-"))
    head, body = SubElement(page, "head"), SubElement(page, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY})
    SubElement(head, "meta", name="viewport", content="width=device-width")
    _add(head, "title", title)
    _add(head, "style", (RESOURCES / "report.css").read_text("utf-8"))
    _add(body, "h1", title)
    _summary(body, report)
    _acceptances(body, report)
    headings = {
        PackageSection.OPEN: _("To do"),
        PackageSection.ACCEPTED: _("Accepted"),
        PackageSection.UNFIXED: _("No fix yet"),
    }
    for section, heading in headings.items():
        if sources := report.machine.sources(section):
            _add(body, "h2", heading)
            for source in sources:
                _source(SubElement(body, "section"), source, report)
    _not_covered(body, report)
    return f"{BEGINNING}{tostring(page, 'unicode', method='html')}\n"


def _summary(body: Element, report: Report) -> None:
    status, local = report.machine, report.date.astimezone()
    written = f"{day(local)}, {time_of_day(local)} {local:%Z} · notice-tray {__version__}"
    _add(body, "p", written, "minor")
    _add(body, "p", status_words.headline(status), "verdict")
    _add(body, "p", status_words.exploited_words(status))
    _add(body, "p", status_words.basis_words(status, report.date, is_kept=True))
    for line in status_words.warning_lines(status):
        _add(body, "p", line, "problem")
    if command := usual_command(status):
        _add(body, "p", _("To apply the fixes, run:"))
        _add(body, "pre", command)
    _add(body, "h2", _("What this covers"))
    limits = SubElement(body, "ul")
    for line in status_words.coverage_lines(status):
        _add(limits, "li", line)


def _acceptances(body: Element, report: Report) -> None:
    if acceptances := report.findings_of.known.acceptances:
        _add(body, "h2", _("Acceptances"))
        table = _table(body, _("Accepted"), _("Date"), _("Reason"))
        for each in acceptances:
            reason = package_words.decision_words(AcceptanceSummary.of(each))
            _row(table, "td", (each.name, day(each.since.astimezone()), reason))


def _not_covered(body: Element, report: Report) -> None:
    if entries := report.machine.not_covered:
        _add(body, "h2", _("Not covered"))
        table = _table(body, _("Package"), _("Comes from"), _("Update"))
        for each in entries:
            words = package_words.origin_words(each), package_words.waiting_words(each)
            _row(table, "td", (f"{each.title or each.name} {each.version}", *words))


def _source(section: Element, source: SourcePackage, report: Report) -> None:
    heading = _add(section, "h3", f"{source.title} ")
    _add(heading, "span", package_words.severity_words(source.threat), source.threat.severity)
    _add(heading, "small", f" {package_words.why_words(source.binaries)}")
    _add(section, "p", source.description, "minor")
    for binary in source.binaries:
        notes = (
            *package_words.notes_of(binary, _),
            binary.decision and package_words.decision_words(binary.decision),
        )
        parts = (f"{binary.name} {package_words.version_words(binary)}", *notes)
        _add(section, "p", " · ".join(filter(None, parts)), "binary")
    if source.automatic:
        _add(section, "p", package_words.next_step_label(source))
    elif source.binaries[0].section is PackageSection.OPEN:
        _add(section, "p", " ".join(package_words.next_steps(source)), "problem")
    if groups := report.findings_of.groups(*source.binaries):
        table = _table(section, _("Advisory"), _("Fixed in"), _("Flaws"))
        for group in groups:
            _group(SubElement(table, "tr"), group)


def _group(row: Element, group: AdvisoryGroup) -> None:
    name, advisory = SubElement(row, "td"), group.advisory
    if advisory and advisory.url and is_web_link(advisory.url):
        _add(name, "a", advisory.id).set("href", printable(advisory.url))
    else:
        name.text = printable(advisory.id) if advisory else _("none")
    _add(name, "div", day(advisory.published) if advisory and advisory.published else None, "minor")
    fixes = sorted({each.fixed for each in group.findings if each.fixed})
    has_fix = any(each.has_fix for each in group.findings)
    _add(row, "td", ", ".join(fixes) or (_("a later version") if has_fix else _("no fix")))
    flaws = SubElement(row, "td")
    if advisory:
        _add(flaws, "div", one_line(advisory.title).removeprefix(f"{advisory.id}: "))
        _add(flaws, "div", None if has_fix else one_line(advisory.advice, 2000))
    for fact in group.cves:
        words = "; ".join(package_words.fact_words(fact))
        style = "problem" if fact.exploited_since else "minor"
        cve = _add(flaws, "span", f"{fact.cve} ({words})" if words else fact.cve, f"cve {style}")
        cve.tail = " "


def _table(parent: Element, *headings: str) -> Element:
    table = SubElement(parent, "table")
    _row(SubElement(table, "thead"), "th", headings)
    return SubElement(table, "tbody")


def _row(parent: Element, tag: str, cells: Iterable[str]) -> None:
    row = SubElement(parent, "tr")
    for cell in cells:
        _add(row, tag, cell)


def _add(parent: Element, tag: str, words: str | None, style: str = "") -> Element:
    """Appends an element with this text to `parent`, and returns the element.

    With no text, the element is returned but not appended.
    """
    element = Element(tag, {"class": str(style)} if style else {})
    if words:
        element.text = printable(words)
        parent.append(element)
    return element
