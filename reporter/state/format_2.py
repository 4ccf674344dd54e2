"""Migrates format 2, where an episode had one `group`, and sinks kept no list of members."""

from typing import Any

from reporter.rules.findings import INCIDENT, STUCK
from reporter.rules.reasons import failure_reason
from reporter.tracking.controllers import STOPPED

Json = dict[str, Any]
_Alerts = dict[tuple[str, ...], Json]
"""What each sink was told of each alert, by the sink's name and the three parts of the key."""


def migrated(old: Json) -> Json:
    """Fields that are the same in both formats pass through, and msgspec checks the result."""
    episodes = [_episode(one) for one in old.get("episodes", ())]
    ongoing = [one for one in episodes if not one.get("closed")]
    bundles = [_bundle(one, ongoing) for one in old.get("bundles", ())]
    alerts = {
        (sink, *alert["key"]): told
        for alert in [*ongoing, *(one for one in bundles if not one.get("closed"))]
        for sink, told in alert["told"].items()
        if _is_open(told)
    }
    for episode in ongoing:
        for sink in episode.get("audience", ()):
            _note_membership(episode, sink, alerts)
    return old | {
        "format": 3,
        "episodes": episodes,
        "bundles": bundles,
        "memory": _memory(old.get("memory", {}), old.get("blind_spots", [])),
        "acks": _acks(old.get("acks", {}), ongoing),
    }


def _episode(old: Json) -> Json:
    group, clock = old.get("group"), old.get("clock", {"since": 0})
    is_member = group is not None and group[0] == INCIDENT
    root = old["description"].get("root") if old.get("waits") else None
    failure = old.get("failure")
    return old | {
        "told": {sink: _told(one) for sink, one in old.get("told", {}).items()},
        "clock": clock | {"restarted": clock.get("not_before", 0)},
        "failure": failure and _failure(failure),
        "failing_since": old.get("failed", 0),
        "incident": group if is_member else None,
        "waits_on": (root or None) if is_member else group,
        "strayed": old.get("lapsed", 0),
    }


def _failure(old: Json) -> Json:
    return old | {
        "reason": failure_reason(old["reason"]),
        "diagnosis": old.get("diagnosis") or None,
    }


def _told(old: Json) -> Json:
    is_grouped = old.get("withheld") in ("bundled", "following")
    return old | {"withheld": "grouped"} if is_grouped else dict(old)


def _is_open(told: Json) -> bool:
    return bool(told.get("delivered") or told.get("queue"))


def _bundle(old: Json, episodes: list[Json]) -> Json:
    if old["key"][0] == INCIDENT:
        return old
    bundle = old | {"stands_for_root": True, "subject": "/".join(["waiting", *old["key"]])}
    for sink, told in old["told"].items():
        if _is_open(told) or told.get("recorded") or old.get("closed"):
            continue
        # In format 1 one dependant's own alert spoke for all. It must outlast that dependant.
        waiting = (one for one in episodes if one["waits_on"] == old["key"])
        if speaker := next((one for one in waiting if _is_open(one["told"].get(sink, {}))), None):
            bundle |= {"subject": "/".join(speaker["key"]), "told": {sink: speaker["told"][sink]}}
            speaker["told"][sink] = {"bundle": old["key"]}
    return bundle


def _note_membership(episode: Json, sink: str, alerts: _Alerts) -> None:
    """A message of format 2 counted every member, so none of them is news now."""
    told = episode["told"].get(sink, {})
    if _is_open(told) or told.get("withheld") in ("silenced", "ignored"):
        return
    candidates = told.get("bundle"), episode["waits_on"], episode["incident"]
    if key := next((one for one in candidates if one and (sink, *one) in alerts), None):
        if key[0] == INCIDENT and not episode["incident"]:
            episode["incident"] = key
        episode["told"][sink] = told | {"member_of": key, "named": episode["opened"]}
    elif told.get("bundle") and episode["description"]["state"] in STUCK:
        # The sink never heard of this member's bundle, which its first run only recorded.
        episode["told"][sink] = told | {"transitions": STUCK, "recorded": episode["description"]}


def _memory(old: Json, blind_spots: list[Json]) -> Json:
    # An incident's `way` meant something else, so those that are open take in nobody new.
    incidents = [one | {"way": ""} for one in old.get("incidents", ())]
    pulses = {name: {"resumed": one["resumed"]} for name, one in old.get("pulses", {}).items()}
    for spot in (one for one in blind_spots if not one.get("closed")):
        subject = spot["description"]["reason"]
        if subject.startswith(STOPPED):
            # Only a status that is written after the stop was told can end it.
            pulses[subject.removeprefix(STOPPED)] = {"stopped": spot["opened"]}
    return old | {"incidents": incidents, "pulses": pulses}


def _acks(old: Json, episodes: list[Json]) -> Json:
    """An acknowledgement of a root or an incident now belongs to each of its members."""
    inherited = {
        "/".join(episode["key"]): old["/".join(key)]
        for episode in episodes
        for key in (episode["incident"], episode["waits_on"])
        if key and "/".join(key) in old
    }
    own = {name: ack for name, ack in old.items() if not name.startswith(f"{INCIDENT}/")}
    both = [*inherited.items(), *own.items()]
    return dict(sorted(both, key=lambda one: one[1]["until"]))
