"""When each sink is owed a digest, and the daily counts for its trend."""

from collections import Counter
from functools import cache

from msgspec.structs import replace

from reporter.notify.digest import after_digest, compose, last_days, local_date
from reporter.notify.quiet import Quieting
from reporter.notify.run import Run
from reporter.notify.stored import StoredState, Trend
from reporter.rules.times import DAY


def update_trends(stored: StoredState, run: Run) -> StoredState:
    if run.scan.error:
        return stored
    days, stuck = last_days(local_date(run.now, run.policy)), stored.stuck_objects()
    by_sink = Counter(sink for episode in stuck for sink in episode.audience)

    def extended(trend: Trend, count: int) -> Trend:
        kept = {day: trend[day] for day in days if day in trend}
        return kept | {days[-1]: max(count, trend.get(days[-1], 0))}

    sinks = dict(stored.sinks)
    for route in run.policy.all_routes:
        if "digest" in route.events and not route.takes_all:
            record = sinks[route.name]
            sinks[route.name] = replace(record, trend=extended(record.trend, by_sink[route.name]))
    return replace(stored, trend=extended(stored.trend, len(stuck)), sinks=sinks)


def queue_digests(stored: StoredState, run: Run) -> StoredState:
    now, policy, sinks = run.now, run.policy, dict(stored.sinks)
    today, quieting = str(local_date(now, policy)), Quieting(stored, now)
    due_since = cache(lambda checked: policy.digest and policy.digest.due(checked, now))
    for route in policy.all_routes:
        record = sinks[route.name]
        checked = record.digest_checked
        if policy.digest is None or "digest" not in route.events:
            sinks[route.name] = replace(record, digest_due=0, digest_checked=0)
            continue
        if checked and (due := due_since(checked)):
            # A late digest from an earlier day also serves as today's, so that no day has two.
            # If the sink is out of hours, the late digest arrives on the next day, and serves as
            # that day's.
            is_covered = record.digest_made_up == today and not quieting.off_hours(route.name)
            due_now = record.digest_due if is_covered else due
            record = replace(record, digest_due=due_now, digest_made_up="")
        if record.digest_due and str(local_date(record.digest_due, policy)) < today:
            record = replace(record, digest_made_up=today)
        # If the clock steps back a little, no digest is repeated. If it once jumped far ahead,
        # digests still go on.
        checked = now if checked > now + 2 * DAY else max(checked, now)
        sinks[route.name] = replace(record, digest_checked=checked)
    return replace(stored, sinks=sinks)


def skip_idle_digests(stored: StoredState, run: Run) -> StoredState:
    sinks = dict(stored.sinks)
    for route in run.policy.all_routes:
        is_optional = route.skips_idle_digest and sinks[route.name].digest_due
        if not is_optional:
            continue
        digest = compose(stored, run.scan, run.policy, route)
        # A trial is news for a general digest, but not for one that is about a few objects.
        has_trial_news = not route.match and any(trial.alerts for trial in digest.trials)
        if digest.is_idle and not has_trial_news:
            sinks[route.name] = after_digest(sinks[route.name], digest)
    return replace(stored, sinks=sinks)
