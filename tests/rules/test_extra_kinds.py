import json
import re

import pytest

from reporter.config.loading import load_settings
from reporter.config.mistakes import ConfigError
from reporter.rules.reading import allowed
from reporter.rules.times import DAY, HOUR, format_time
from tests.support.command import in_process
from tests.support.extra_objects import (
    BUILT_INS,
    DOCUMENTED,
    PLAN,
    SHAPES,
    broken_bucket,
    drifted,
    extra,
    old,
    planned,
    undated,
)
from tests.support.objects import NEW, NOW, REPO, condition, kustomization, source
from tests.support.receiver import Receiver

WIDGET = {"group": "example.com", "kind": "Widget"}
S3_BUCKET = "Bucket.s3.aws.upbound.io"
READY, FAILED = old("Ready", "True"), old("Ready", "False", "Broken")
DISABLED = {"fluxcd.controlplane.io/reconcile": "disabled"}
DELETED = {"deletionTimestamp": format_time(NOW - DAY)}


def case(kind, *conditions, **change):
    return extra(kind, "x", *conditions, **change)


CASES = [
    (case("ResourceSet", READY), None),
    (case("ResourceSet", FAILED), "stale Broken"),
    (case("ResourceSet", FAILED, old("Stalled", "True", "BuildFailed")), "blocked BuildFailed"),
    (case("ResourceSet", READY, annotations=DISABLED), "blocked Suspended"),
    (case("ResourceSet", READY, annotations=dict.fromkeys(DISABLED, "enabled")), None),
    (case("FluxInstance", condition("Ready", "Unknown")), "pending Reconciling"),
    (case("FluxInstance", READY, metadata=DELETED), "stale Deleting"),
    (case("ImageUpdateAutomation", READY, spec={"suspend": True}), "blocked Suspended"),
    (case("Terraform", old("Ready", "True", "TerraformPlannedNoChanges")), None),
    (planned("x"), "blocked AwaitingApproval"),
    (planned("x", approvePlan="plan-CANARY-earlier"), "blocked AwaitingApproval"),
    (planned("x", approvePlan=""), "blocked AwaitingApproval"),
    (planned("x", approvePlan=PLAN[:-3]), "pending Reconciling"),
    (planned("x", approvePlan="auto"), "pending Reconciling"),
    (planned("x", force=True), "pending Reconciling"),
    (planned("x", approvePlan="auto", planOnly=True), "blocked PlanOnly"),
    (planned("x", suspend=True), "blocked Suspended"),
    (drifted("x"), "stale DriftDetected"),
    (case("Terraform", condition("Ready", "False", "DriftDetected")), "pending DriftDetected"),
    (case("GitRepo", undated("Ready", "True"), undated("Stalled", "False")), None),
    (case("GitRepo", undated("Ready", "False")), "pending NotReady"),
    (case("GitRepo", undated("Ready", "True"), undated("Stalled", "True")), "blocked Stalled"),
    (case("GitRepo", READY, undated("Accepted", "False")), "blocked NotAccepted"),
    (case("Bundle", undated("Ready", "True"), spec={"paused": True}), "blocked Suspended"),
    (case("Bucket", READY, old("Synced", "True")), None),
    (broken_bucket("x"), "stale ReconcileError"),
    (case("Bucket", FAILED, condition("Synced", "False", "Denied")), "stale Denied"),
    (case("Bucket", READY), "unknown Unreported"),
    (case("Bucket", READY, annotations={"crossplane.io/paused": "true"}), "blocked Suspended"),
    (case("App", undated("ReconcileSucceeded", "True")), None),
    (case("App", undated("Reconciling", "True")), "pending Reconciling"),
    (case("App", undated("ReconcileFailed", "True")), "pending ReconcileFailed"),
    (case("App", spec={"canceled": True}), "blocked Suspended"),
    (case("RootSync", old("Syncing", "False")), None),
    (case("RootSync", old("Syncing", "True", "Sync")), "stale Sync"),
    (case("RootSync", old("Stalled", "True", "Secret")), "blocked Secret"),
    *(
        (case("RootSync", old("Syncing", "False"), status={stage: {"errorSummary": counted}}), said)
        for stage in ("source", "rendering", "sync")
        for counted, said in [({"totalCount": 2}, "stale ErrorsReported"), ({}, None)]
    ),
    (case("RootSync"), "unknown Unreported"),
    (case("Widget", old("Ready", "False", REPO)), "stale (reason withheld)"),
    (case("Widget", status={"conditions": "CANARY"}), "unknown Unreported"),
    (
        case("Widget", READY | {"observedGeneration": 1}, metadata={"generation": 2}),
        "pending SpecNotObserved",
    ),
]


@pytest.fixture(autouse=True)
def _everything(world):
    world.config["extra_kinds"] = [*BUILT_INS, *DOCUMENTED, WIDGET]


@pytest.mark.parametrize(("subject", "expected"), CASES, ids=[one["kind"] for one, _ in CASES])
def test_verdicts(world, subject, expected):
    world.put(subject)
    kinds = world.call("scan", "-o", "json").json()["kinds"]
    (found,) = [kind for kind in kinds if any(kind["counts"].values())]
    said = [f"{row['state']} {row['reason']}" for row in found["objects"]]
    assert (said, found["counts"]["synced"]) == (([expected], 0) if expected else ([], 1))


@pytest.mark.parametrize("kind", SHAPES)
def test_no_secret_is_even_decoded(world, kind, monkeypatch):
    """Sealed stretches are stepped over, and the revision and the plan are reduced later."""
    decoded, decode = [], allowed.decode

    def spy(json, wanted):
        decoded.append(decode(json, wanted))
        return decoded[-1]

    monkeypatch.setattr(allowed, "decode", spy)
    world.put(case(kind, FAILED))
    world.scan("--deep", "--show", "all")
    assert "Broken" in repr(decoded)
    assert not re.search(r"CANARY(?!-(branch|version)@)", repr(decoded))


@pytest.mark.parametrize(
    ("value", "shown"),
    [(f"CANARY@sha1:{NEW}", NEW[:7]), (REPO, "(revision withheld)"), ({"a": "CANARY"}, None)],
)
def test_a_declaration_cannot_print_what_it_points_at(world, value, shown):
    paths = {"revision": "status.a.b", "paused": ["spec.a.b", "crossplane.io/external-name"]}
    world.config["extra_kinds"] = [WIDGET | paths]
    world.put(case("Widget", FAILED, spec={"a": {"b": value}}, status={"a": {"b": value}}))
    row = world.scan("--deep", "--show", "diagnosis,resources,destination,versions")["x"]
    assert (row["state"], row["revision"]) == ("stale", shown)


def test_our_own_annotations_still_count_and_can_pause(world):
    world.config["extra_kinds"] = [WIDGET | {"paused": "argocd.argoproj.io/skip-reconcile"}]
    world.put(
        extra("Widget", "patient", FAILED, annotations={"drift-reporter/drift-age": "2d"}),
        extra("Widget", "held", READY, annotations={"argocd.argoproj.io/skip-reconcile": "true"}),
    )
    states = {name: row["state"] for name, row in world.scan().items()}
    assert states == {"patient": "pending", "held": "blocked"}


def test_the_own_clock_ages_undated_conditions_through_retries(world, hook):
    for minute in range(0, 75, 5):
        assert minute > 65 or hook.news() == []
        attempt = "Reconciling" if minute % 15 == 5 else "ReconcileFailed"
        world.put(case("App", undated(attempt, "True")))
        world.run()
    (event,) = hook.take()
    assert (event["data"]["state"], event["data"]["reason"]) == ("stale", "ReconcileFailed")
    world.put(case("App", undated("ReconcileSucceeded", "True")))
    world.run()
    assert hook.news() == [("resolved", "x")]


@pytest.mark.parametrize("order", [1, -1])
def test_kinds_of_one_name_stay_apart(world, order):
    others = [{"group": "b.example.com", "kind": kind} for kind in ("Widget", "Incident")]
    world.config["extra_kinds"] = [*DOCUMENTED, WIDGET, *others][::order]
    twins = [
        case("Widget", FAILED) | {"apiVersion": "b.example.com/v1", "kind": one["kind"]}
        for one in others
    ]
    flux_bucket = source("x", kind="Bucket", failing_since=NOW - DAY)
    world.objects = dict(
        enumerate([case("Widget", FAILED), *twins, broken_bucket("x"), flux_bucket])
    )
    kinds = world.call("scan", "--deep", "-o", "json").json()["kinds"]
    assert {kind["kind"]: len(kind["objects"]) for kind in kinds if kind["objects"]} == {
        "Bucket": 1,
        S3_BUCKET: 1,
        "Widget.example.com": 1,
        "Widget.b.example.com": 1,
        "Incident.b.example.com": 1,
    }


def test_routes_silences_the_digest_and_the_fleet_take_a_cluster_scoped_object(world, serving):
    storage = world.sink(serving(Receiver()), name="storage", match={"kinds": [S3_BUCKET]})
    world.config["namespaces"] = ["infra"]
    world.call("silence", f"{S3_BUCKET}//quiet", "--for", "1h")
    world.put(broken_bucket("logs"), broken_bucket("quiet"), planned("network"))
    world.run()
    assert storage.news() == [("stale", "logs")]
    world.run(after=2 * HOUR)
    assert storage.news() == [("stale", "quiet")]
    state = f"file://{world.state}"
    fleet = in_process("fleet", "--state", state, "--now", format_time(world.now)).out
    for text in (world.call("digest", "-o", "text").out, world.call("status").out, fleet):
        assert all(word in text for word in (S3_BUCKET, "logs", "Terraform", "infra/network"))


def test_metrics_and_the_history_take_a_cluster_scoped_object(world):
    world.config["metrics"] = {"textfile": "drift.prom"}
    world.put(broken_bucket("logs"))
    world.run()
    metrics = (world.folder / "drift.prom").read_text()
    (line,) = [one for one in metrics.splitlines() if one.startswith("drift_reporter_stuck_sec")]
    assert all(word in line for word in (f'kind="{S3_BUCKET}"', 'name="logs"', "ReconcileError"))
    assert "CANARY" not in metrics
    world.put(extra("Bucket", "logs", READY, old("Synced", "True")))
    world.run()
    (row,) = world.call("history", f"{S3_BUCKET}//logs", "-o", "json").json()["episodes"]
    assert (row["kind"], row["name"], row["outcome"]) == (S3_BUCKET, "logs", "synced")


def test_commands(world):
    world.config["extra_kinds"][-1] = WIDGET | {"command": "widgets show {name} --in {namespace}"}
    world.put(broken_bucket("logs"), planned("network"), case("Widget", FAILED))
    assert {name: row["command"] for name, row in world.scan().items()} == {
        "logs": "kubectl describe bucket.s3.aws.upbound.io logs",
        "network": "kubectl describe terraform.infra.contrib.fluxcd.io network -n infra",
        "x": "widgets show x --in infra",
    }


@pytest.mark.parametrize(
    ("named", "read"), [("Kustomization", {"x", "network", "logs"}), ("Terraform", {"network"})]
)
def test_kinds_leaves_the_extra_ones_on_unless_it_names_some(world, named, read):
    world.config["kinds"] = [named]
    world.put(kustomization("x", "False"), planned("network"), broken_bucket("logs"))
    assert set(world.scan()) == read


def test_known_kinds_in_a_dump_are_pointed_out_until_they_are_watched(world):
    world.put(*(case(kind, FAILED) for kind in SHAPES))
    world.put(case("Bucket") | {"kind": "\x1b[2JCANARY"})
    assert "not watched" not in world.call("check").out + world.call("scan").err
    del world.config["extra_kinds"]
    for text in (world.call("check").out, world.call("scan").err):
        assert text.count("not watched") == 5
        for name in ("Terraform", "Fleet", "Crossplane", "Carvel", "Config Sync"):
            assert f"{name} is there but not watched" in text


def test_a_variable_takes_built_in_names(monkeypatch):
    monkeypatch.setenv("DRIFT_REPORTER_EXTRA_KINDS", "Terraform, ResourceSet")
    assert load_settings().extra_kinds == ("Terraform", "ResourceSet")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("terraform", "did you mean 'Terraform'"),
        ("ResourceSet", "listed twice"),
        ({"group": "argoproj.io", "kind": "Application"}, "needs no entry"),
        ({"kind": "Widget"}, "'group' is missing"),
        (WIDGET | {"group": "example.com/v1"}, "without a version"),
        (WIDGET | {"kind": "Wid/get"}, "as a manifest does"),
        (WIDGET | {"ready": []}, "`ready` is empty"),
        (WIDGET | {"stalled": ["Failed=CANARY"]}, "a condition's type"),
        (WIDGET | {"paused": "status.paused"}, "a boolean in spec"),
        (WIDGET | {"revision": "spec.url"}, "in status"),
        (WIDGET | {"revision": "status.conditions"}, "in status"),
        (WIDGET | {"command": "a {name.__class__}"}, "no braces"),
        (WIDGET | {"command": f"open {REPO}"}, "no URL"),
    ],
)
def test_mistakes(monkeypatch, entry, words):
    config = {"extra_kinds": ["ResourceSet", entry]}
    monkeypatch.setenv("DRIFT_REPORTER_CONFIG_YAML", json.dumps(config))
    with pytest.raises(ConfigError, match=r"extra_kinds\[1\]") as caught:
        load_settings()
    assert words in str(caught.value)
    assert "CANARY" not in str(caught.value)
