"""Notices statuses that are no longer renewed, and which therefore tell us nothing."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median_high
from typing import NamedTuple

from msgspec.structs import replace

from reporter.rules.findings import Finding, Heartbeat, Key, State, Verdict
from reporter.rules.reasons import FROZEN
from reporter.rules.scans import KindResult, Scan
from reporter.rules.times import HOUR, MINUTE, format_age
from reporter.tracking.episodes import Stored
from reporter.tracking.pace import Sample, longest_healthy_gap, pace_of, resampled

STOPPED = "controller/"
PARTLY_FROZEN = "frozen/"
"""How the subjects of the two kinds of freeze begin."""

USUAL_FROZEN_AFTER = 6 * HOUR
# A controller takes a few minutes to restart, and that is no stop.
STOPPED_AFTER = 15 * MINUTE
# Fewer objects than this cannot make a storm, and their verdicts say more than `unknown` does.
MANY = 3


class Pulse(Stored, frozen=True):
    """How one controller has been renewing its objects' statuses."""

    samples: dict[str, Sample] = {}
    pace: int = 0
    """Argo CD's usual time between two renewals. Zero while that is not known."""
    has_no_timer: bool = False
    """A stop has come and gone with no sign of a timer, so the next silence will prove nothing."""
    stopped: int = 0
    """While the controller is stopped, the time of the last status that it wrote."""
    resumed: int = 0
    """When a stop last ended. The controller's objects get a threshold from then to catch up."""


class Freeze(NamedTuple):
    """Statuses of one kind that are no longer renewed."""

    kind: str
    words: str
    is_paged: bool
    """Most of the kind's objects are frozen, and we know how often they should be renewed."""


class _Patience(NamedTuple):
    seconds: float
    """How long statuses may be overdue."""
    is_informed: bool
    """This rests on a stated or a learnt pace, and not on a guess."""


def stopped_after(frozen_after: float) -> float:
    """The least time for which a status must be overdue to count as frozen."""
    return frozen_after if _states_the_pace(frozen_after) else STOPPED_AFTER


def _states_the_pace(frozen_after: float) -> bool:
    return not STOPPED_AFTER <= frozen_after <= USUAL_FROZEN_AFTER


def watch_controllers(
    scan: Scan, before: Mapping[str, Pulse]
) -> tuple[Scan, dict[str, Pulse], dict[str, Freeze]]:
    """The scan with frozen objects unknown, each controller's pulse, and the freezes by subject."""
    pulses: dict[str, Pulse] = {}
    freezes: dict[str, Freeze] = {}
    unknown: dict[Key, Finding] = {}
    for result in scan.kinds.values():
        if not (scan.frozen_after and (controller := result.kind.controller)):
            continue
        pulse = before.get(controller, Pulse())
        # A list that fails shows neither a stop nor its end.
        if result.status == "ok":
            pulse = _with_stop(_with_pace(pulse, result), result, scan)
        pulses[controller] = pulse
        if pulse.has_no_timer:
            continue
        is_mostly_frozen = _is_mostly_left_behind(pulse, result, scan)
        frozen = list(_frozen(result, pulse, scan, is_mostly_frozen=is_mostly_frozen))
        unknown |= {one.key: one for one in frozen}
        freezes |= _freezes(result, pulse, frozen, scan, is_mostly_frozen=is_mostly_frozen)
    return scan.revised(unknown), pulses, freezes


def _with_pace(pulse: Pulse, result: KindResult) -> Pulse:
    if not result.kind.hides_its_pace:
        return pulse
    samples = resampled(pulse.samples, result.samples, pulse.pace)
    pace = pace_of(samples) or pulse.pace
    return replace(pulse, samples=samples, pace=pace, has_no_timer=pulse.has_no_timer and not pace)


def _patience(pulse: Pulse, result: KindResult, scan: Scan) -> _Patience:
    if _states_the_pace(scan.frozen_after) or not result.kind.hides_its_pace:
        return _Patience(stopped_after(scan.frozen_after), is_informed=True)
    if pulse.pace:
        return _Patience(max(STOPPED_AFTER, longest_healthy_gap(pulse.pace)), is_informed=True)
    return _Patience(scan.frozen_after, is_informed=False)


def _with_stop(pulse: Pulse, result: KindResult, scan: Scan) -> Pulse:
    """A stop begins when most statuses are overdue and none is written, and ends when one is."""
    now, patience = scan.time, _patience(pulse, result, scan)
    if pulse.stopped:
        has_objects = any(result.counts().values())
        if has_objects and result.last_renewed <= pulse.stopped:
            return pulse
        return replace(pulse, stopped=0, resumed=now, has_no_timer=not patience.is_informed)
    if not result.due or pulse.has_no_timer:
        return pulse
    silent_since = max(median_high(result.due), result.last_renewed)
    is_silent = now - silent_since > patience.seconds
    return replace(pulse, stopped=result.last_renewed) if is_silent else pulse


def _is_mostly_left_behind(pulse: Pulse, result: KindResult, scan: Scan) -> bool:
    """Most statuses were overdue already when another was last written, so the controller ran."""
    patience = _patience(pulse, result, scan)
    is_catching_up = scan.time - pulse.resumed <= patience.seconds
    if not (result.due and patience.is_informed) or is_catching_up:
        return False
    return result.last_renewed - median_high(result.due) > patience.seconds


def _frozen(
    result: KindResult, pulse: Pulse, scan: Scan, *, is_mostly_frozen: bool
) -> Iterator[Finding]:
    now, patience = scan.time, _patience(pulse, result, scan).seconds
    is_widespread = bool(result.due) and (bool(pulse.stopped) or is_mostly_frozen)
    began = median_high(result.due) if is_widespread else 0
    for finding in result.findings:
        heartbeat = finding.links.heartbeat or Heartbeat(0)
        if finding.verdict.state is State.SYNCED:
            is_with_the_rest = is_widespread and heartbeat.due <= began + patience
            limit = patience if is_with_the_rest else max(scan.frozen_after, patience)
            is_frozen = now - (heartbeat.due or now) > limit
        else:
            # A status that was written since the freeze began is news, whatever the others do.
            is_with_the_rest = is_widespread and heartbeat.last <= began + patience
            is_one_of_many = is_with_the_rest and len(result.due) >= MANY
            is_frozen = is_one_of_many and not _was_stuck_before(finding, began)
        if is_frozen:
            age = f" for {format_age(now - heartbeat.renewed)}" if heartbeat.renewed else ""
            unknown = Verdict(State.UNKNOWN, FROZEN, f"status not renewed{age}")
            yield replace(finding, verdict=unknown, root=None, waits=False)


def _was_stuck_before(finding: Finding, time: int) -> bool:
    """A freeze does not explain what was stuck before it began."""
    verdict = finding.verdict
    is_old = verdict.since is not None and time - verdict.since > finding.threshold
    return verdict.state is State.BLOCKED or (is_old and not verdict.doubtful)


def _freezes(
    result: KindResult,
    pulse: Pulse,
    frozen: Sequence[Finding],
    scan: Scan,
    *,
    is_mostly_frozen: bool,
) -> dict[str, Freeze]:
    kind, controller, freezes = result.kind.name, result.kind.controller, {}
    is_informed = _patience(pulse, result, scan).is_informed
    if pulse.stopped:
        age = format_age(scan.time - pulse.stopped)
        words = (
            f"{controller} seems to have stopped: no {kind}'s status has been renewed for {age}. "
            "Nothing deploys without it, so check its pods"
        )
        freezes[STOPPED + controller] = Freeze(kind, words, is_paged=is_informed)
    # When a stop begins, the first statuses are overdue before it shows that none is renewed.
    overdue_by = result.last_renewed - _patience(pulse, result, scan).seconds
    heeded = [
        one
        for one in frozen
        if not one.ignored and one.links.heartbeat and one.links.heartbeat.is_due_before(overdue_by)
    ]
    # With no timer, the apps of each quiet repository freeze now and then.
    is_a_shard = len(heeded) >= MANY and is_informed and not pulse.stopped
    if heeded and (is_mostly_frozen or is_a_shard):
        words = _partly_frozen_words(kind, heeded, sum(result.counts().values()))
        freezes[PARTLY_FROZEN + kind] = Freeze(kind, words, is_paged=is_mostly_frozen)
    return freezes


def _partly_frozen_words(kind: str, frozen: Sequence[Finding], total: int) -> str:
    words = f"{len(frozen)} of {total} {kind}s are no longer renewed, though the others are"
    destinations = {share for one in frozen for share in one.shares if share[0] == "destination"}
    if len(destinations) != 1:
        return f"{words}. Check the controller's shard, or the agent, that serves them"
    shown = next((one.extras.destination for one in frozen if one.extras.destination), None)
    place = shown.cluster if shown else "one destination"
    return f"{words}. They all deploy to {place}, so check the agent or the shard that serves it"
