"""The bundled table and the written-down defaults, held against a real API server.

A webhook sees an object after decoding and defaulting but before validation, so it can show what
the server makes of every field at once.
"""

import pytest

from reporter.diff.comparing.by_meaning import ByMeaning
from reporter.diff.field_types.schemas import bundled_table, shape_of
from reporter.diff.objects import Ref
from reporter.diff.ownership import Ownership
from reporter.diff.paths import pointer
from reporter.diff.reading.api_reader import Cluster
from reporter.diff.results import Mode, Place
from tests.diff.generate_table import build_table, each_kind
from tests.diff.support import api_path
from tests.diff.webhook import LABEL, mutating_webhook

ZEROS = {"string": "", "integer": 0, "number": 0, "boolean": False}
# Webhooks are not called for their own kinds.
UNSEEN_GROUP = "admissionregistration.k8s.io/"
# Other admission steps rewrite these.
UNSEEN_KINDS = ("/Pod", "/Node")
# These are not part of a manifest, or are cleared unless another field asks for them.
LEFT_OUT = ("ObjectMeta", "Status", "SessionAffinityConfig")


@pytest.fixture(scope="module", autouse=True)
def _same_release(control_plane):
    version = control_plane.call("GET", "/version")
    if f"{version['major']}.{version['minor']}" != bundled_table()["kubernetes"]:
        pytest.skip("the table was generated from another Kubernetes release")


def skeleton(shape, zeros, seen=()):
    """Every nested object once, with each scalar zero or left out."""
    if shape.type == "struct":
        if shape.name in seen or shape.name.endswith(LEFT_OUT):
            return None
        names = shape.schema.get("properties", {})
        fields = {name: skeleton(shape.field(name), zeros, (*seen, shape.name)) for name in names}
        return {key: value for key, value in fields.items() if value is not None}
    if shape.type == "list":
        item = skeleton(shape.item, zeros, seen)
        return [item] if isinstance(item, dict) else None
    return zeros.get(shape.type)


def round_trips(cluster, name, zeros):
    seen = []
    with mutating_webhook(cluster, name, lambda found: seen.append(found) or "seen"):
        for api_version, kind_name, kind in each_kind(bundled_table()["kinds"]):
            key = f"{api_version}/{kind_name}"
            if key.startswith(UNSEEN_GROUP) or key.endswith(UNSEEN_KINDS):
                continue
            shape = shape_of(Ref(api_version, kind_name, "", ""), {}, {}, {})
            metadata = {"name": "skeleton", "labels": {LABEL: name}}
            metadata |= {"namespace": "default"} if kind["namespaced"] else {}
            sent = skeleton(shape, zeros)
            sent |= {"apiVersion": api_version, "kind": kind_name, "metadata": metadata}
            reply = cluster.request("POST", api_path(sent).rpartition("/")[0] + "?dryRun=All", sent)
            assert seen, (key, reply.data)
            stored = seen.pop() | {"metadata": metadata}
            stored.pop("status", None)
            yield sent, stored, shape


def differences(sent, stored, shape):
    walk = ByMeaning(Mode.TWO_WAY, Ownership(stored, stored))
    changes = walk.run(Place(shape, sent, stored, exact=True))
    return {f"{c.op} {pointer(c.path[-3:])} {str(c.live)[:40]}" for c in changes}


def kept_zeros(sent, stored, shape):
    """Fields that we take for droppable, but whose false or 0 the server kept."""
    if isinstance(sent, list) and stored:
        yield from kept_zeros(sent[0], stored[0], shape.item)
    for name in sent.keys() & stored.keys() if isinstance(sent, dict) else ():
        is_kept = stored[name] in (False, 0) and shape.default(name, stored) is None
        if is_kept and shape.drops_zero(name):
            yield f"{shape.name}.{name}"
        yield from kept_zeros(sent[name], stored[name], shape.field(name))


def test_every_default_that_the_server_fills_in_is_known(cluster):
    trips = list(round_trips(cluster, "defaults", {}))
    assert len(trips) >= 44
    assert {line for trip in trips for line in differences(*trip)} == set()


def test_zero_values_are_dropped_or_kept_as_the_server_does(cluster):
    trips = list(round_trips(cluster, "zeros", ZEROS))
    assert {line for trip in trips for line in differences(*trip)} == set()
    assert {field for trip in trips for field in kept_zeros(*trip)} == set()


def test_the_bundled_table_is_what_the_generator_makes(cluster):
    with Cluster(str(cluster.kubeconfig), None) as api:
        assert build_table(api) == bundled_table()
