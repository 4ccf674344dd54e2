"""What Argo CD itself says about an app, masked for printing."""

import re
from collections.abc import Iterator

from reporter.diff.explaining.masking import mask_message
from reporter.diff.paths import Object
from reporter.diff.reading.applications import IN_CLUSTER
from reporter.diff.results import Report
from reporter.diff.secret_text import MASK
from reporter.diff.terminal import Line

_ADDRESS = re.compile(r"""https?://[^\s"'`]+|(?<=tcp )\S*\d|(?<=lookup )\S+""")


def app_json(report: Report) -> Object | None:
    app = report.app
    if app is None:
        return None
    last, failures = app.last_sync, app.last_sync.failures
    # The sync's message and the SyncError condition repeat what its failed resources say.
    secret_messages = [found.message for found in failures if found.ref.is_secret]
    # A retry clears the list of failures, and then any Secret that is not Synced may be the one.
    is_suspect = not failures and any(
        found.ref.is_secret and found.status != "Synced" for found in app.resources.values()
    )

    def masked(text: str) -> str:
        about_a_secret = is_suspect or any(message in text for message in secret_messages)
        if app.destination.server != IN_CLUSTER:
            # Its address may be known to Argo CD alone, so no URL or peer is printed.
            host = app.destination.server.partition("://")[2]
            text = _ADDRESS.sub(MASK, text).replace(host or MASK, MASK)
        return mask_message(text, report.secret_values, about_a_secret=about_a_secret)

    last_sync = {
        "phase": last.phase,
        "time": last.time or None,
        "revision": last.revision or None,
        "message": masked(last.message),
        "failures": [{"object": str(f.ref), "message": masked(f.message)} for f in failures],
    }
    return {
        "namespace": app.ref.namespace,
        "name": app.ref.name,
        "syncStatus": app.sync_status or None,
        "revision": app.revision or None,
        "conditions": [{"type": kind, "message": masked(text)} for kind, text in app.conditions],
        "lastSync": last_sync if last.phase else None,
    }


def app_lines(report: Report) -> Iterator[Line]:
    if not report.app or not (app := app_json(report)):
        return
    status = app["syncStatus"] or "has no sync status"
    yield "heading", f"{report.app.ref}: {status}{_at_revision(app)}"
    for condition in app["conditions"]:
        yield "warning", f"  {condition['type']}: {condition['message']}"
    if last := app["lastSync"]:
        line = f"  last sync: {last['phase']}{_at_revision(last)}"
        line += f", {last['time']}" if last["time"] else ""
        if last["phase"] == "Succeeded":
            yield "", line
        else:
            yield "warning", f"{line}: {last['message']}"
        for failure in last["failures"]:
            message = "see above" if failure["message"] in last["message"] else failure["message"]
            yield "warning", f"    {failure['object']} failed: {message}"
    yield "", ""


def _at_revision(holder: Object) -> str:
    short = re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33}\b", r"\1", holder["revision"] or "")
    return f" at {short}" if short else ""
