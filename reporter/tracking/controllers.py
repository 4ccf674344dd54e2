"""Notices a controller that has stopped renewing statuses, which then tell us nothing."""

from collections.abc import Iterator, Mapping
from statistics import median_high

from msgspec import Struct
from msgspec.structs import replace

from reporter.rules.findings import Finding, Heartbeat, State, Verdict
from reporter.rules.reading.redact import fingerprint
from reporter.rules.reasons import FROZEN
from reporter.rules.scans import KindResult, Scan
from reporter.rules.times import HOUR, MINUTE, format_age

USUAL_FROZEN_AFTER = 6 * HOUR
# Argo CD renews every three minutes, and takes a few to restart.
STOPPED_AFTER = 15 * MINUTE
STEADY_RENEWALS = 2
# Fewer objects than this cannot make a storm, and their verdicts say more than `unknown` does.
MANY = 3


class Pulse(Struct, frozen=True, gc=False):
    """How one controller has been renewing its objects' statuses."""

    due: int
    """The time by which most of them should have been renewed."""
    seen: int
    revision: str = ""
    """A hash of the commonest revision."""
    longest: int = 0
    """The longest silence that it has come back from. Only one twice as long is a new stop,
    since an installation that renews only on commits is silent every night."""
    renewals: int = 0
    """In a row, on time and without a commit. These show a timer, and clear `longest`."""
    resumed: int = 0
    """When a stop last ended. Its objects get a threshold from then to catch up."""


def stopped_after(frozen_after: float) -> float:
    """A `frozen_after` above the usual one says that this installation renews slowly."""
    return frozen_after if frozen_after > USUAL_FROZEN_AFTER else min(frozen_after, STOPPED_AFTER)


def watch_controllers(
    scan: Scan, before: Mapping[str, Pulse]
) -> tuple[Scan, dict[str, Pulse], dict[str, str]]:
    """The scan with `stopped` and with frozen objects unknown, and each controller's pulse."""
    limit, pulses, stopped = stopped_after(scan.frozen_after), {}, {}
    frozen: list[Finding] = []
    for name, result in scan.kinds.items():
        if not (limit and (controller := result.kind.controller)):
            continue
        # Not being able to look does not end a stop.
        pulse = before.get(controller) if result.status != "ok" else None
        if result.due and not pulse:
            pulse = _taken(before.get(controller), result, scan.time, limit)
        if pulse is None:
            continue
        pulses[controller] = pulse
        if has_stopped := _has_stopped(pulse, limit):
            stopped[controller] = (
                f"{controller} seems to have stopped: most {name}s are "
                f"{format_age(scan.time - pulse.due)} overdue, so their statuses are frozen"
            )
        frozen += _frozen(result, pulse, scan, limit if has_stopped else 0)
    return scan.revised({one.key: one for one in frozen}), pulses, stopped


def _has_stopped(pulse: Pulse, limit: float) -> bool:
    return pulse.seen - pulse.due > max(limit, 2 * pulse.longest)


def _taken(before: Pulse | None, result: KindResult, now: int, limit: float) -> Pulse:
    commonest = max(result.revisions, key=lambda one: (result.revisions[one], one))
    due, revision = median_high(result.due), fingerprint(commonest, length=6)
    if before is None:
        return Pulse(due, now, revision)
    pulse = replace(before, due=due, seen=now, revision=revision)
    # A few objects that come or go move the median a little, even during a stop.
    if due - before.due < max(1, min(now - before.seen, limit) // 2):
        return pulse
    if (silence := before.seen - before.due) > limit:
        resumed = now if _has_stopped(before, limit) else before.resumed
        return replace(pulse, longest=max(before.longest, silence), renewals=0, resumed=resumed)
    is_steady = revision == before.revision and now - due <= limit
    renewals = min(before.renewals + is_steady, STEADY_RENEWALS)
    return replace(pulse, renewals=renewals, longest=pulse.longest * (renewals < STEADY_RENEWALS))


def _frozen(result: KindResult, pulse: Pulse, scan: Scan, stop: float) -> Iterator[Finding]:
    """`stop` is the limit that the controller has passed, or zero if it runs."""
    now, alone = scan.time, max(scan.frozen_after, 2 * pulse.longest)
    for finding in result.findings:
        heartbeat = finding.links.heartbeat or Heartbeat(0)
        if finding.verdict.state is State.SYNCED:
            is_left = stop > 0 and heartbeat.due <= pulse.due + stop
            is_frozen = now - (heartbeat.due or now) > (stop if is_left else alone)
        else:
            # A status that was written since then is news, whatever has become of the others.
            is_left = stop > 0 and heartbeat.last <= pulse.due + stop
            is_frozen = is_left and len(result.due) >= MANY and not _was_stuck(finding, pulse)
        if is_frozen:
            renewed = min(heartbeat.last, heartbeat.due or now)
            age = f" for {format_age(now - renewed)}" if renewed else ""
            unknown = Verdict(State.UNKNOWN, FROZEN, f"status not renewed{age}")
            yield replace(finding, verdict=unknown, root=None, waits=False)


def _was_stuck(finding: Finding, pulse: Pulse) -> bool:
    """Before the controller stopped, which therefore does not explain it."""
    verdict = finding.verdict
    is_old = verdict.since is not None and pulse.due - verdict.since > finding.threshold
    return verdict.state is State.BLOCKED or (is_old and not verdict.doubtful)
