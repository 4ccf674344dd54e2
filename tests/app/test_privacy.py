import copy
import gzip
import json
import sys

import msgspec
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from reporter.rules.kinds import KINDS
from reporter.rules.kinds.application import Deploy, Owner
from reporter.rules.times import DAY, HOUR
from tests.support import objects
from tests.support.command import as_process
from tests.support.objects import NOW, condition
from tests.support.receiver import answer, drop
from tests.support.tools import ROOT

PLANTED = {
    "labels": {"secret": "CANARY-label"},
    "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "CANARY-applied"},
    "uid": "CANARY-uid",
    "finalizers": ["CANARY-finalizer"],
    "ownerReferences": [{"kind": "ApplicationSet", "name": "CANARY-owner"}],
}
WINDOW = {"kind": "deny", "schedule": "0 8 * * *", "duration": "10h", "applications": ["wait*"]}
WINDOW["timeZone"] = "UTC"
TASK = {"kind": "Secret", "name": "CANARY-task", "status": "SyncFailed", "message": "CANARY-task"}
BUSY = {
    "operationState": {"retryCount": 2, "syncResult": {"resources": [TASK]}},
    "history": [{"deployedAt": "2026-05-01T00:00:00Z", "revision": "1.0.0-CANARY"}],
    "health": {"status": "Degraded", "message": "CANARY-health"},
}
ROLLED_BACK = [
    condition("Ready", "False", "RollbackSucceeded"),
    condition("Released", "False", "UpgradeFailed", NOW - DAY),
]
RELEASED = {
    "lastAttemptedRevision": "2.0.0+CANARY",
    "history": [{"version": 1, "status": "deployed", "chartVersion": "CANARY-1.0"}],
}
REMOTE = {"kubeConfig": {"secretRef": {"name": "CANARY-kubeconfig"}}, "targetNamespace": "CANARY"}
SET_FAILS = {"conditions": [condition("ErrorOccurred", "True", "Broken", NOW - DAY)]}
EVERYTHING = ["diagnosis", "resources", "destination", "versions", "who"]
ESTATE = [
    objects.merged(one, {"metadata": PLANTED})
    for one in (
        objects.blocked_app("manual", spec={"project": "CANARY-project"}),
        objects.app("waiting", "OutOfSync", status={"sync": {"revisions": ["CANARY-ref", "1.0"]}}),
        objects.app(
            "broken", "Unknown", status={"conditions": [condition("CANARY Error", "True")]}
        ),
        objects.app("mistyped", status={"sync": {"status": ["CANARY-type"]}}),
        objects.project(WINDOW | {"description": "CANARY-window"}),
        objects.kustomization(
            "odd", "False", "CANARY-reason", at=NOW - DAY, source="CANARY-source"
        ),
        objects.failing("tag", status={"lastAttemptedRevision": "CANARY-tag"}),
        objects.waiting("lost", "CANARY-dependency"),
        objects.kustomization("green", status={"history": [objects.attempt("CANARY", NOW)]}),
        objects.release("cache", condition("Stalled", "True", "CANARY/reason")),
        objects.app("retrying", "OutOfSync", phase="Running", heals=4, operation={}, status=BUSY),
        objects.release("rolled", *ROLLED_BACK, status=RELEASED, spec=REMOTE),
        objects.project(name="set") | {"kind": "ApplicationSet", "status": SET_FAILS},
        *(
            objects.source(kind.lower(), kind=kind, failing_since=NOW - DAY)
            for kind in (
                "OCIRepository",
                "Bucket",
                "HelmRepository",
                "HelmChart",
                "ExternalArtifact",
            )
        ),
        objects.source(failing_since=NOW - DAY),
    )
]


@pytest.mark.parametrize("show", [[], EVERYTHING], ids=["plain", "show"])
@pytest.mark.parametrize("deep", [False, True])
def test_no_marker_reaches_any_output(world, hook, slack, pager, deep, show):
    """`World.call` itself refuses a marker on stdout or stderr."""
    world.config |= {"deep": deep, "show": show}
    world.config["sinks"][2] |= {"first_run": "announce", "notify_after": {"AutoSyncOff": 0}}
    world.put(*ESTATE)
    debug = ("--log-level", "debug")
    for output in ("text", "json", "markdown", "html"):
        assert "manual" in world.call("scan", "-o", output, *debug).out
    assert "manual" in world.run("--dry-run").out
    hook.script = [drop, answer(500, "CANARY-reply"), answer(404, "CANARY-reply")]
    slack.script = [answer(302, "CANARY-reply", Location="/CANARY-location")]
    failed = world.run(*debug, "--log-format", "json", code=1, runner=as_process)
    assert '"level": "debug"' in failed.err
    stored = gzip.decompress(world.state.read_bytes())
    world.run(*debug, after=22 * HOUR)
    for output in ("text", "json", "markdown", "html"):
        assert "manual" in world.call("digest", "--dry-run", "-o", output, *debug).out
    world.call("status", *debug)
    world.call("check", "--send-test", *debug)

    assert b"manual" in stored
    assert b"CANARY" not in stored + gzip.decompress(world.state.read_bytes())
    for receiver in (hook, slack, pager):
        sent = b"".join(request.body for request in receiver.requests)
        assert b"manual" in sent
        assert b"CANARY" not in sent.replace(pager.ROUTING_KEY.encode(), b"")


def declared(kind_type, path=""):
    if isinstance(kind_type, msgspec.inspect.StructType):
        return {p for f in kind_type.fields for p in declared(f.type, f"{path}.{f.encode_name}")}
    inner = getattr(kind_type, "types", None) or [getattr(kind_type, "item_type", None)]
    if inner != [None]:
        return {found for one in inner for found in declared(one, path)}
    return {(path, type(kind_type).__name__)}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_the_decoders_leave_what_is_private_unread(kind):
    """A sealed field is only stepped over. An AppProject is listed only with `deep`."""
    fields = declared(msgspec.inspect.type_info(kind.fields))
    for private in ("message", "syncResult", "resources", "path", "values", "username"):
        assert {name for path, name in fields if private in path.split(".")} <= {"RawType"}
    in_spec = {name for path, name in fields if path.startswith(".spec")}
    assert kind.needs_deep or in_spec <= {"BoolType", "IntType", "NoneType", "RawType"}


def test_by_default_nothing_is_unsealed_but_owners_intervals_and_the_times_of_deploys(
    world, monkeypatch
):
    opened = []

    def unseal(sealed, wanted, default, at=""):
        opened.append(at or wanted)
        assert wanted is not str or bytes(sealed) == b'"10m"'
        return default

    for name, module in list(sys.modules.items()):
        if name.startswith("reporter.rules") and hasattr(module, "unseal"):
            monkeypatch.setattr(module, "unseal", unseal)
    world.put(*ESTATE)
    world.run()
    of_the_malformed = {"metadata.name", "metadata.namespace", "metadata.uid"}
    assert set(opened) == {tuple[Deploy, ...], tuple[Owner, ...], str, *of_the_malformed}


def test_an_unexpected_exception_is_named_but_not_quoted(world, monkeypatch):
    def explode(*_):
        raise KeyError("CANARY-exception")

    monkeypatch.setattr("reporter.app.run.decide", explode)
    error = world.run(code=1).err
    assert "unexpected KeyError at test_privacy.py" in error
    assert error.count("\n") == 1


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


PLACES = [path for path in places(ESTATE) if len(path) > 1]
WRONG = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["", "\x1b[31m", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59"])
    | st.sampled_from(["__init__/x", "../..", "\0", "{a,{b,", "*/0 * * * *", "9" * 5000, "-1h"])
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)


@seed(1)
@settings(max_examples=200, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(PLACES), WRONG), min_size=1, max_size=12), st.booleans())
def test_fields_of_the_wrong_type_never_crash(world, mutations, deep):
    estate = copy.deepcopy(ESTATE)
    for path, wrong in sorted(mutations, key=lambda one: -len(one[0])):
        holder = estate
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = wrong
    world.objects = dict(enumerate(estate))
    world.config |= {"deep": deep, "health": True, "show": EVERYTHING}
    assert "\x1b" not in world.call("scan").out + world.run().out
    assert "cannot be judged" not in world.call("scan", "--max-rows", "0").out


def test_an_object_whose_judging_fails_costs_only_itself(world, hook, monkeypatch):
    def explode(*_):
        raise KeyError("CANARY-exception")

    monkeypatch.setattr("reporter.rules.kinds.argo._with_evidence", explode)
    world.put(objects.blocked_app("bad"), objects.suspended("good"))
    assert world.scan("--deep")["bad"]["state"] == "unknown"
    world.run("--deep")
    assert hook.news() == [("blocked", "good")]


def test_a_reference_that_cannot_be_followed_costs_only_that_check(world, monkeypatch):
    monkeypatch.setattr("reporter.rules.kinds.argo.selected", lambda *_: 1 / 0)
    world.put(objects.app("app", "OutOfSync", at=NOW - DAY), objects.suspended("good"))
    world.put(objects.project(WINDOW))
    assert {name: one["state"] for name, one in world.scan("--deep").items()} == {
        "app": "stale",
        "good": "blocked",
    }


REAL = [
    one
    for name in ("argo", "flux")
    for one in json.loads((ROOT / f"tests/data/diagnoses/{name}.json").read_text())["items"]
]
SECRET = st.sampled_from(
    [" CANARY ", "https://u:CANARY@git.example.com/x", "Secret/a/https://CANARY", "1.0.0-CANARY x"]
)


def with_planted(value, path, secret, cut):
    """Into the middle of every message, and in place of every address."""
    if isinstance(value, dict):
        return {key: with_planted(one, (*path, key), secret, cut) for key, one in value.items()}
    if isinstance(value, list):
        return [with_planted(one, path, secret, cut) for one in value]
    if path[-1] == "message":
        at = cut % (len(value) + 1)
        return value[:at] + secret + value[at:]
    is_free = path[-1] in ("url", "repoURL", "server", "path", "chartVersion", "targetNamespace")
    return secret if is_free else value


@seed(2)
@settings(max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(SECRET, st.integers(0, 400))
def test_with_everything_shown_no_text_of_a_real_failure_gets_out(world, hook, slack, secret, cut):
    world.config |= {"deep": True, "show": EVERYTHING, "drift_age": 0}
    world.objects = dict(enumerate(with_planted(one, (), secret, cut) for one in REAL))
    world.state.unlink(missing_ok=True)
    hook.take(), slack.take()
    results = [world.run("--log-level", "debug"), world.call("scan", "-o", "json")]
    sent = [request.body.decode() for receiver in (hook, slack) for request in receiver.accepted]
    assert len(sent) > 40
    everything = "".join([*sent, *(one.out + one.err for one in results)])
    everything += gzip.decompress(world.state.read_bytes()).decode()
    for private in (
        "CANARY",
        "127.0.0.1",
        "http://",
        "https://",
        "oci://",
        "rpc error",
        "failed to load",
        "failed to generate",
        "failed to decode",
        "failed to get",
    ):
        assert private not in everything
