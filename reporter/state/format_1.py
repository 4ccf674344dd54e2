"""Migrates format 1, where an episode was a row of positions and an incident was an episode."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reporter.rules.findings import INCIDENT, STUCK
from reporter.rules.kinds import KINDS
from reporter.rules.reasons import failure_reason, traits
from reporter.rules.times import HOUR
from reporter.tracking.controllers import STOPPED

Json = dict[str, Any]

_EPISODE = """key uid opened opened_run state previous changed changed_run since sightings heals
    held stuck reason revision detail cause root_stuck labels ignored silenced_until selector unseen
    audience flags withheld notices threads announced before flapping muted closed outcome
    was_freed seen earliest not_before applied waits root_recovered extras incident subsided ack
    hushed reminders last_told alert_labels later_threads peak"""
_NOTICE = "transition at state previous reason revision detail cause existing sinks extras"
_TRANSITIONS = {"stale": 1, "blocked": 2, "failure": 4, "resolved": 16}
_FLAGS = {"last_was_pause": 8, "delivered": 32, "unsure": 64, "was_paused": 512}
_RECORDED, _NAMED_ROOT = 128, 256
_AS_THEY_ARE = """key uid opened opened_run previous changed changed_run stuck ignored
    silenced_until selector unseen audience flapping closed outcome"""
_CLOCK = "since sightings was_freed seen earliest not_before applied held"
_STOPPED_FLUX = "KustomizeControllerDown"


def migrated(old: Json) -> Json:
    """Fields that are the same in both formats pass through, and msgspec checks the result."""
    rows = [_named(_EPISODE, row) for row in old.get("episodes", ())]
    ongoing = [row for row in rows if not row.get("closed")]
    incidents = [row for row in rows if row["key"][0] == INCIDENT]
    stops = [row for row in incidents if row["reason"] == _STOPPED_FLUX]
    episodes = [_episode(row) for row in rows if row["key"][0] != INCIDENT]
    bundles = [one for row in incidents if row not in stops for one in _bundles(row)]
    bundles += _stand_ins(ongoing)
    heard = {(*one["key"], *one["told"]) for one in bundles if not one.get("closed")}
    for episode in (one for one in episodes if one["group"] and not one.get("closed")):
        for sink in episode.get("audience", ()):
            told = episode["told"].setdefault(sink, {})
            if (*episode["group"], sink) in heard and not told.get("delivered"):
                told["bundle"] = episode["group"]
    spots = [one for spell in old.get("spells", ()) for one in _spots(spell)]
    acked = {"/".join(row["key"]): row["ack"] for row in ongoing if row.get("ack")}
    lasting = [_incident(row) for row in incidents if row in ongoing and row not in stops]
    corrections = {name: _corrections(*one) for name, one in old.get("fights", {}).items()}
    return old | {
        "format": 2,
        "episodes": episodes,
        "bundles": bundles,
        "blind_spots": [*map(_stop, stops), *spots],
        "acks": {name: _named("until by comment reactions", ack) for name, ack in acked.items()},
        "habits": {"/".join(row["key"]): _habits(row) for row in rows if row.get("announced")},
        "memory": {"incidents": lasting, "corrections": corrections},
    }


def _named(names: str, row: list[Any]) -> Json:
    """An older release wrote a shorter row."""
    return dict(zip(names.split(), row, strict=False))


def _some(names: str, row: Json) -> Json:
    return {name: row[name] for name in names.split() if name in row}


def _description(row: Json, labels: Json) -> Json:
    cause = row.get("cause")
    root = cause.split("/", 2) if cause and "/" in cause else cause
    return _some("state reason revision detail extras", row) | {"root": root, "labels": labels}


def _alert(row: Json) -> Json:
    said = _description(row, row.get("labels", {}))
    told = {sink: _told(row, sink, said) for sink in row.get("flags", {}) | row.get("withheld", {})}
    return _some(_AS_THEY_ARE, row) | {"description": said, "told": told}


def _told(row: Json, sink: str, said: Json) -> Json:
    def own(field: str) -> Any:
        return row.get(field, {}).get(sink)

    bits, last_told = own("flags") or 0, own("last_told") or row.get("stuck", 0)
    notices = (_named(_NOTICE, one) for one in row.get("notices", []) + row.get("reminders", []))
    owed = [one for one in notices if sink in one["sinks"]]
    queue = [one | {"description": _description(one, said["labels"])} for one in owed]
    told = {name: bool(bits & bit) for name, bit in _FLAGS.items()}
    return told | {
        "transitions": [name for name, bit in _TRANSITIONS.items() if bits & bit],
        "queue": queue,
        "recorded": said if bits & _RECORDED and not (told["delivered"] or queue) else None,
        "withheld": own("withheld"),
        "threads": list(filter(None, [own("threads"), own("later_threads")])),
        "last_told": last_told,
        "is_owed_reminder": told["delivered"] and row.get("hushed", 0) >= last_told,
        "labels": own("alert_labels"),
    }


def _episode(row: Json) -> Json:
    alert, is_pause = _alert(row), traits(row.get("reason")).pause
    root = alert["description"]["root"]
    waits = isinstance(root, list) and (row.get("waits") or traits(row.get("reason")).wait)
    return alert | {
        "clock": _some(_CLOCK, row),
        "failure": {"reason": failure_reason(row.get("reason")), "since": row["opened"]},
        "waits": bool(waits),
        "group": row.get("incident") or (root if waits else None),
        "lapsed": row.get("subsided", 0),
        "paused": row["changed"] if is_pause else 0,
        "failed": row["changed"] if row["state"] in STUCK and not is_pause else 0,
    }


def _bundles(row: Json) -> Iterator[Json]:
    """An incident becomes one bundle for each sink that was told of it."""
    alert = _alert(row)
    for sink, told in alert["told"].items():
        if told["transitions"]:
            heard = [] if told["recorded"] else [*told["transitions"], *STUCK]
            yield alert | {"told": {sink: told | {"transitions": heard}}}


def _stand_ins(rows: list[Json]) -> Iterator[Json]:
    """In format 1, one dependant spoke for all. The others count as told, so that they are not
    announced again."""
    speakers = defaultdict(list)
    for row in rows:
        for sink in (s for s, bits in row.get("flags", {}).items() if bits & _NAMED_ROOT):
            if "/" in (row["cause"] or "") and not row.get("incident"):
                speakers[row["cause"], sink].append(row)
    for (cause, sink), some in speakers.items():
        alert = _some("opened opened_run", some[0]) | {"key": cause.split("/", 2)}
        said = _some("state reason", some[0])
        yield alert | {"description": said, "told": {sink: {"transitions": STUCK}}}


def _incident(row: Json) -> Json:
    said = _description(row, {})
    return {"key": row["key"], "began": row["opened"], "description": said, "peak": row["peak"]}


def _stop(row: Json) -> Json:
    """A stopped controller keeps its old key, since its page is open under that."""
    reason = STOPPED + KINDS["Kustomization"].controller
    said = {"state": "unknown", "reason": reason, "detail": row["detail"]}
    alert = _alert(row)
    told = {sink: one for sink, one in alert["told"].items() if one["transitions"]}
    return alert | {"description": said, "told": told}


def _spots(spell: Json) -> Iterator[Json]:
    """Format 1 has one subject for all frozen statuses. This makes one for each controller."""
    subject, detail = spell["subject"], spell["detail"]
    controllers = (kind.controller for name, kind in KINDS.items() if name in detail)
    stopped = [STOPPED + controller for controller in controllers if controller]
    told = {}
    for sink in dict.fromkeys(spell["queued"] + spell["owed"] + spell["owed_end"]):
        owed = {"stale": sink in spell["owed"], "resolved": sink in spell["owed_end"]}
        told[sink] = {
            "transitions": ["stale", "resolved"] if spell["ended"] else ["stale"],
            "queue": [{"transition": one, "at": spell["since"]} for one in owed if owed[one]],
            "delivered": not owed["stale"],
        }
    for reason in stopped if subject == "frozen" else [subject]:
        yield {
            "key": ["", "", subject],
            "opened": spell["since"],
            "opened_run": spell["opened_run"],
            "description": {"state": "unknown", "reason": reason, "detail": detail},
            "told": told,
            "closed": spell["ended"],
        }


def _habits(row: Json) -> Json:
    """Format 1 does not say which of the earlier episodes were pauses."""
    if traits(row["reason"]).pause:
        return {}
    return {
        "failures": [*row["before"], row["announced"]],
        "heard": [[sink, row["reason"]] for sink in row["audience"]],
        "flapping": (row["closed"] or row["changed"]) if row["muted"] else 0,
    }


def _corrections(first_count: int, first: int, count: int, until: int, *_: bool) -> Json:
    times = {"first": first, "last": max(first, until - HOUR), "until": until}
    return times | {"count": count - first_count, "counter": count}
