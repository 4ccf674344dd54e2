"""The rules that span several keys, and what each sink inherits from the top level."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from reporter.config.mistakes import Mistake, unknown_value
from reporter.config.settings import Settings, SinkSettings
from reporter.documents.yaml_reader import KeyPath
from reporter.notify.routes import Match
from reporter.rules.explaining.diagnoses import DIAGNOSES
from reporter.rules.findings import INCIDENT, STUCK
from reporter.rules.kinds.extra_kinds import all_kinds, repeats
from reporter.rules.reasons import OWN_REASONS, REASONS
from reporter.sinks import sink_class
from reporter.state import parse_location

_NEEDS_SHOWN = {
    "destinations": "destination",
    "destination_namespaces": "destination",
    "diagnoses": "diagnosis",
}


def cross_check(settings: Settings) -> Iterator[Mistake]:
    """Every mistake. A key that was wrong by itself has its default here."""
    for index, fix in repeats(settings.extra_kinds):
        yield Mistake(("extra_kinds", index), fix)
    kinds = all_kinds(settings.extra_kinds)
    yield from _unknown(settings.kinds, kinds, ("kinds",))
    for index, kind in enumerate(settings.kinds):
        if kind in kinds and kinds[kind].needs_deep and not settings.deep:
            yield Mistake(("kinds", index), f"{kind} is read only with deep: true")
    if settings.state:
        try:
            parse_location(settings.state)
        except ValueError as error:
            yield Mistake(("state",), str(error))
    yield from _check_reasons(settings.notify_after, ("notify_after",))
    yield from _check_thresholds(settings)
    yield from _check_reasons(settings.runbooks, ("runbooks",))
    for word, url in settings.runbooks.items():
        if not url.startswith(("https://", "http://")):
            yield Mistake(("runbooks", word), "write an http or https URL")
    names = [sink.name or sink.type for sink in settings.sinks]
    yield from _unknown(settings.heartbeat_needs or (), names, ("heartbeat_needs",))
    for index, (name, sink) in enumerate(zip(names, settings.sinks, strict=True)):
        if name in names[:index]:
            yield Mistake(("sinks", index), f"two sinks are named '{name}'; give each its own name")
        yield from _check_sink(sink, settings, ("sinks", index))


def _check_thresholds(settings: Settings) -> Iterator[Mistake]:
    path, words = ("drift_age_for",), settings.drift_age_for
    yield from _check_reasons(words, path, (*REASONS, *DIAGNOSES))
    for word in words:
        if word in STUCK:
            yield Mistake((*path, word), "that is a state; write a reason or a diagnosis")
        if word in DIAGNOSES and not (settings.deep or "diagnosis" in settings.show):
            yield Mistake((*path, word), "a diagnosis is found only with deep: true")


def _check_sink(sink: SinkSettings, settings: Settings, path: KeyPath) -> Iterator[Mistake]:
    yield from _check_reasons(sink.notify_after, (*path, "notify_after"))
    if "digest" in (sink.events or ()) and sink_class(sink.type).tracks:
        yield Mistake((*path, "events"), f"{sink.type} cannot take the digest")
    if (sink.remind_every or "reminder" in (sink.events or ())) and sink_class(sink.type).tracks:
        yield Mistake(path, f"{sink.type} takes no reminders; it repeats open alerts by itself")
    if sink_class(sink.type).needs_deep and not settings.deep:
        yield Mistake(path, f"{sink.type} needs deep: true, to know each object's repository")
    for key, match in (("match", sink.match), ("exclude", sink.exclude)):
        if match:
            yield from _check_match(match, settings, (*path, key))


def _check_match(match: Match, settings: Settings, path: KeyPath) -> Iterator[Mistake]:
    yield from _unknown(match.kinds, [*all_kinds(settings.extra_kinds), INCIDENT], (*path, "kinds"))
    for key in ("namespaces", "names", "reasons", "projects", *_NEEDS_SHOWN):
        if any("," in glob for glob in getattr(match, key)):
            yield Mistake((*path, key), "a comma is no separator here; write [a, b]")
    if {"stale", "blocked"} & set(match.reasons):
        yield Mistake((*path, "reasons"), "that is a state; choose states with `events`")
    yield from _check_reasons(match.reasons, (*path, "reasons"))
    for key, word in _NEEDS_SHOWN.items():
        if getattr(match, key) and word not in settings.show:
            yield Mistake((*path, key), f"this is read only with show: [{word}]")
    for index, glob in enumerate(match.diagnoses):
        if not any(fnmatchcase(word, glob) for word in DIAGNOSES):
            yield Mistake((*path, "diagnoses", index), unknown_value(glob, DIAGNOSES))
    if match.projects and not settings.deep:
        yield Mistake((*path, "projects"), "projects are read only with deep: true")


def _unknown(names: Iterable[str], known: Collection[str], path: KeyPath) -> Iterator[Mistake]:
    for index, name in enumerate(names):
        if name not in known:
            yield Mistake((*path, index), unknown_value(name, known))


def _check_reasons(
    reasons: Iterable[str], path: KeyPath, ours: Collection[str] = tuple(OWN_REASONS)
) -> Iterator[Mistake]:
    """Any reason may exist, so only a near miss of one of our own can be called a mistake."""
    known = {reason.lower(): reason for reason in ours}
    for reason in sorted(set(reasons) - set(ours)):
        close = get_close_matches(reason.lower(), known, n=1, cutoff=0.92)
        if close and reason.isalnum():
            yield Mistake(path, f"unknown reason '{reason}'; did you mean '{known[close[0]]}'?")


def completed(settings: Settings) -> Settings:
    """Valid settings, with each sink named and given what it inherits."""
    sinks = tuple(
        replace(
            sink,
            name=sink.name or sink.type,
            # An `exclude` without criteria would hold for everything.
            exclude=None if sink.exclude == Match() else sink.exclude,
            match=None if sink.match == Match() else sink.match,
            notify_after=settings.notify_after | sink.notify_after,
            show_labels=settings.show_labels + sink.show_labels,
            link=sink.link or settings.link,
            commit_link=sink.commit_link or settings.commit_link,
        )
        for sink in settings.sinks
    )
    return replace(settings, sinks=sinks, namespaces=tuple(sorted(set(settings.namespaces))))
