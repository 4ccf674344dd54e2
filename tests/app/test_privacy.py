import copy
import gzip

import msgspec
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from reporter.rules.kinds import KINDS
from reporter.rules.times import DAY, HOUR
from tests.support import objects
from tests.support.command import as_process
from tests.support.objects import NOW, condition
from tests.support.receiver import answer, drop

PLANTED = {
    "labels": {"secret": "CANARY-label"},
    "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "CANARY-applied"},
    "uid": "CANARY-uid",
    "finalizers": ["CANARY-finalizer"],
    "ownerReferences": [{"kind": "ApplicationSet", "name": "CANARY-owner"}],
}
WINDOW = {"kind": "deny", "schedule": "0 8 * * *", "duration": "10h", "applications": ["wait*"]}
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
        objects.source(failing_since=NOW - DAY),
    )
]


@pytest.mark.parametrize("deep", [False, True])
def test_no_marker_reaches_any_output(world, hook, slack, pager, deep):
    """`World.call` itself refuses a marker on stdout or stderr."""
    world.config["deep"] = deep
    world.config["sinks"][2]["first_run"] = "announce"
    world.put(*ESTATE)
    debug = ("--log-level", "debug")
    for output in ("text", "json", "markdown", "html"):
        assert "manual" in world.call("scan", "-o", output, *debug).out
        assert "manual" in world.call("digest", "--dry-run", "-o", output, *debug).out
    assert "manual" in world.run("--dry-run").out
    hook.script = [drop, answer(500, "CANARY-reply"), answer(404, "CANARY-reply")]
    slack.script = [answer(302, "CANARY-reply", Location="/CANARY-location")]
    failed = world.run(*debug, "--log-format", "json", code=1, runner=as_process)
    assert '"level": "debug"' in failed.err
    stored = gzip.decompress(world.state.read_bytes())
    world.run(*debug, after=22 * HOUR)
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
def test_the_decoders_do_not_even_declare_what_is_private(kind):
    deep = declared(msgspec.inspect.type_info(kind.deep.fields))
    for private in ("message", "syncResult", "resources", "repoURL", "url", "path", "values"):
        assert not [path for path, _ in deep if private in path.split(".")]
    if kind.plain:
        plain = declared(msgspec.inspect.type_info(kind.plain.fields))
        assert {name for path, name in plain if path.startswith(".spec")} == {
            "BoolType",
            "NoneType",
        }
        assert not [
            p for p, _ in plain if p.endswith(("reconciledAt", "helmChart")) or "owner" in p
        ]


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
    world.config["deep"] = deep
    assert "\x1b" not in world.call("scan").out + world.run().out
