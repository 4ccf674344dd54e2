"""Random edits to a manifest or a live object, chosen from the schema, the same for each seed."""

import random
from dataclasses import dataclass

from reporter.diff.field_types.schemas import shape_of
from reporter.diff.objects import Ref
from reporter.diff.paths import pointer
from tests.diff.support import GONE, api_path, edited

SIDES = ("first", "git", "live")
_ZEROS = {"string": "", "integer": 0, "boolean": False, "list": [], "map": {}, "struct": {}}
_FIXED = ("/apiVersion", "/kind", "/status", "/metadata")
_QUANTITIES = {"1000m": "1", "1024Mi": "1073741824", "0.5Gi": "512Mi", "1Gi": "1024Mi"}


@dataclass
class Edit:
    kind: str
    side: str
    """Made before the `first` sync, or after it, in `git` or to the `live` object."""
    changes: dict


def seeded_edits(cluster, manifests, count, seed):
    """`manifests` exist in the cluster. Only edits that the API server accepts are returned."""
    chance, found = random.Random(seed), []
    # Large objects have more that can go wrong.
    weights = [len(str(manifest)) for manifest in manifests]
    while len(found) < count:
        (manifest,), side = chance.choices(manifests, weights), chance.choice(SIDES)
        path = api_path(manifest)
        base = cluster.call("GET", path) if side == "live" else manifest
        present, absent = [], []
        _collect(base, shape_of(Ref.of(base), {}, {}, {}), (), present, absent)
        pool = absent if absent and side != "live" and chance.random() < 0.4 else present
        if not pool:
            continue
        place, values = chance.choice(pool)
        changes = {place: chance.choice(values)}
        trial = edited(base, changes)
        if side == "live":
            reply = cluster.request("PUT", f"{path}?dryRun=All", trial)
        else:
            trial["metadata"]["name"] += "-trial"
            reply = cluster.request("POST", f"{path.rpartition('/')[0]}?dryRun=All", trial)
        if reply.status < 300:
            found.append(Edit(manifest["kind"], side, changes))
    return found


def _collect(value, shape, path, present, absent):
    """Gather each place that can be edited, with the values that it could get."""
    if isinstance(value, dict):
        children = {name: shape.field(name) for name in value}
        for name in sorted(shape.schema.get("properties", {}).keys() - value.keys()):
            if _is_editable((*path, name)):
                absent.append((pointer((*path, name)), [None, _ZEROS.get(shape.field(name).type)]))
    else:
        children = dict.fromkeys(range(len(value)) if isinstance(value, list) else (), shape.item)
    for step, child in children.items():
        if _is_editable((*path, step)):
            blanks = [] if isinstance(step, int) else [None, type(value[step])()]
            present.append((pointer((*path, step)), [GONE, *blanks, *_others(value[step])]))
        _collect(value[step], child, (*path, step), present, absent)


def _is_editable(path):
    is_label = path[0] == "metadata" and path[1:2] == ("labels",)
    return is_label or pointer(path[:1]) not in _FIXED


def _others(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1]
    if isinstance(value, str):
        return [_QUANTITIES.get(value, f"{value}x")]
    return [value[::-1]] if isinstance(value, list) else []
