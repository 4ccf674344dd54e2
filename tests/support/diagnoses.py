"""The real failures in tests/data/diagnoses, and the messages of each, most telling first."""

import csv
import json
import re

import yaml

from reporter.rules.kinds.application import ResourceStatus
from reporter.rules.kinds.extras import task_message
from reporter.rules.reading.allowed import decode
from tests.support.tools import ROOT

DATA = ROOT / "tests/data/diagnoses"
ROWS = list(csv.DictReader((DATA / "expected.tsv").read_text().splitlines(), delimiter="\t"))
RECORDED = json.loads((DATA / "recorded.json").read_text())


def reconciler_of(row):
    return "Flux" if row["file"].startswith("flux") else "Argo CD"


def right_words(row):
    return [word or None for word in row["diagnosis"].split("|")]


def status_of(row):
    for item in json.loads((DATA / row["file"]).read_text())["items"]:
        if "{kind}/{namespace}/{name}".format_map(item | item["metadata"]) == row["object"]:
            return item["status"]
    raise LookupError(row["object"])


def sync_results(status):
    return status.get("operationState", {}).get("syncResult", {}).get("resources", [])


def result_message(result):
    return task_message(decode(json.dumps(result).encode(), ResourceStatus))


def messages_of(row):
    status = status_of(row)
    conditions = status.get("conditions", [])
    if reconciler_of(row) == "Flux":
        return [one["message"] for one in conditions if one["type"] == "Ready"]
    return [
        *(one["message"] for one in conditions if "Error" in one["type"]),
        *map(result_message, sync_results(status)),
        status.get("operationState", {}).get("message", ""),
    ]


# How each controller passes on a reply of the API server.
REPLY_FRAMINGS = [
    ("Argo CD", "{}"),
    (
        "Argo CD",
        'one or more objects failed to apply, reason: error when patching "/dev/shm/1": {}',
    ),
    (
        "Argo CD",
        "Failed last sync attempt to [1234567 1.0.0]: one or more synchronization tasks completed"
        " unsuccessfully, reason: {} (retried 5 times).",
    ),
    (
        "Argo CD",
        "Failed to compare desired state to live state: failed to calculate diff: error calculating"
        " server side diff: serverSideDiff error: error running server side apply in dryrun mode"
        " for resource Deployment/web: {}",
    ),
    (
        "Argo CD",
        'error when applying patch:\n{{"spec":{{}}}}\nto:\nResource: "/v1, Resource=pods",'
        ' GroupVersionKind: "/v1, Kind=Pod"\nName: "web", Namespace: "lab"\nfor: "/a": {}',
    ),
    ("Flux", "Deployment/lab/web dry-run failed, reason: Invalid, error: {}"),
    ("Flux", "Deployment/lab/web dry-run failed (Invalid): {}\n"),
    ("Flux", "ClusterRole/system:web apply failed: {}"),
    (
        "Flux",
        'Helm upgrade failed for release a/b with chart b@1: cannot patch "b" with kind A: {}',
    ),
    (
        "Flux",
        "Helm rollback to previous release a/b.v1 with chart b@1 failed: server-side apply failed"
        " for object lab/web apps/v1, Kind=Deployment: {}",
    ),
]


def _variants():
    table = yaml.safe_load((DATA / "variants.yaml").read_text())
    groups = [(name, "{}", table[name]) for name in ("Argo CD", "Flux")]
    groups += [(name, framing, table["replies"]) for name, framing in REPLY_FRAMINGS]
    for reconciler, framing, by_diagnosis in groups:
        for diagnosis, messages in by_diagnosis.items():
            for message in messages:
                whole = re.sub(r"\{([a-z]+)\}", lambda name: table["framings"][name[1]], message)
                is_diff = framing.startswith("Failed to compare")
                yield (
                    reconciler,
                    diagnosis or ("DiffFailed" if is_diff else None),
                    framing.format(whole),
                )


def plant(message, text):
    """Puts somebody's text wherever a variant quotes some."""
    forms = {"": text, "q": json.dumps(text)[1:-1], "line": text.replace("\n", " ")}
    return re.sub(r"<<(q|line|)>>", lambda slot: forms[slot[1]], message)


VARIANTS = list(_variants())
CORPUS = sorted(
    {(reconciler_of(row), one) for row in ROWS for one in messages_of(row) if one}
    | {(one["reconciler"], one["message"]) for one in RECORDED if one["diagnosis"]}
    | {(reconciler, plant(message, "x")) for reconciler, _, message in VARIANTS}
)


def link_starts(message):
    return [0, *(found.end() for found in re.finditer(r": |desc = ", message))]


TAILS = sorted({message[start:] for _, message in CORPUS for start in link_starts(message)})
"""Every message from each of its links on: the text most likely to mislead."""
