"""Feeds as the providers of status pages write them.

Each function takes the incidents so far, oldest first. An incident is its name and its updates,
also oldest first, and an update is a moment, "Investigating" or "Resolved", and some words.
"""

from email.utils import format_datetime

from tests.support.documents import rss


def _entry(guid, title, text, moment, link=None):
    link = link or f"https://status.example/incidents/{guid}".replace(" ", "-")
    return {
        "guid": guid,
        "link": link,
        "title": title,
        "description": text,
        "pubDate": format_datetime(moment),
    }


def _dated(incidents, pattern, order=list, header=""):
    def html(updates):
        return header + "".join(
            f"<p><small>{moment:{pattern}}</small><br/><b>{state}</b> - {words}</p>"
            for moment, state, words in order(updates)
        )

    return rss(*(_entry(name, name, html(u), u[-1][0]) for name, u in reversed(incidents)))


def statuspage(incidents):
    return _dated(incidents, "%b %d, %H:%M UTC", reversed)


def instatus(incidents):
    return _dated(incidents, "%b %d, %H:%M:%S GMT+0", header="<p><b>Type:</b> Incident</p>")


def status_io(incidents):
    return _dated(incidents, "%B %d, %Y %I:%M%p UTC")


def incident_io(incidents):
    latest = ((name, *updates[-1]) for name, updates in reversed(incidents))
    return rss(*(_entry(n, n, f"<b>Status: {s}</b><br/><br/>{w}", m) for n, m, s, w in latest))


def _each_update(incidents):
    return reversed([(name, *update) for name, updates in incidents for update in updates])


def google(incidents):
    def entry(name, moment, state, words):
        title = f"{'RESOLVED' if state == 'Resolved' else 'UPDATE'}: {name}"
        link = f"https://status.example/incidents/{name.replace(' ', '-')}"
        return _entry(f"tag:{name}.{moment:%d%H%M}", title, words, moment, link)

    return rss(*(entry(*each) for each in _each_update(incidents)))


def aws(incidents):
    def entry(name, moment, state, words):
        lead = "is operating normally: [RESOLVED]" if state == "Resolved" else "disruption:"
        guid = f"https://status.example/#ec2-us-east-1_{moment.timestamp():.0f}"
        return _entry(guid, f"Service {lead} {name}", words, moment, "https://status.example/")

    return rss(*(entry(*each) for each in _each_update(incidents)))


def better_stack(incidents):
    def entry(name, moment, state, words):
        title = f"{name} {'recovered' if state == 'Resolved' else 'went down'}"
        return _entry(name, title, words, moment)

    return rss(*(entry(*each) for each in _each_update(incidents)), title="Status updates | Co")


def _open(incidents):
    return [(name, *updates[-1]) for name, updates in incidents if updates[-1][1] != "Resolved"]


def azure(incidents):
    return rss(*(_entry(n, n, w, m) for n, m, _, w in _open(incidents)), title="Azure Status")


def uptime_kuma(incidents):
    entries = (
        _entry(
            f"7-{m}", f"{n} is down", f"{n} has been down since {m}", m, "https://status.example/"
        )
        for n, m, _, _ in _open(incidents)
    )
    description = b"<description>Current status: All Systems Operational</description>"
    return rss(*entries).replace(b"<channel>", b"<channel>" + description)


PROVIDERS = (
    statuspage,
    instatus,
    status_io,
    incident_io,
    google,
    aws,
    better_stack,
    azure,
    uptime_kuma,
)
