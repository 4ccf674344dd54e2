"""Models of the controllers' timers, under the default settings and a run every five minutes."""

import random

import pytest

from reporter.rules.times import DAY, HOUR, MINUTE, format_time
from tests.support.objects import NOW, app, kustomization
from tests.support.pipeline import Pipeline

RUN_EVERY = 5 * MINUTE
TIMEOUTS = [2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 15 * MINUTE, HOUR]


def is_office_time(now):
    return now // DAY % 7 not in (2, 3) and 9 * HOUR <= now % DAY < 17 * HOUR


class ArgoCd:
    """Each tick, plus jitter, refreshes the apps whose status is older than the whole timeout."""

    def __init__(self, timeout, apps, seed, jitter=MINUTE):
        self.random, self.timeout, self.jitter = random.Random(seed), timeout, jitter
        self.now, self.is_running, self.refreshes = NOW, True, []
        self.tick = NOW + self.random.randrange(timeout or 1)
        self.compared = [NOW - self.random.randrange(timeout or DAY) for _ in range(apps)]
        self.commits = [0] * apps
        self.pipeline = Pipeline(["Application"])

    def advance(self):
        self.now += RUN_EVERY
        apps = range(len(self.compared))
        while self.timeout and self.tick <= self.now:
            self.refreshes += [(self.tick + self.random.uniform(0, self.jitter), n) for n in apps]
            self.tick += self.timeout
        for at, n in sorted(one for one in self.refreshes if one[0] <= self.now):
            if self.is_running and at - self.compared[n] > self.timeout:
                self.compared[n] = int(at)
        self.refreshes = [one for one in self.refreshes if one[0] > self.now]
        # In office hours a webhook refreshes the apps of one of two repositories now and then.
        if self.is_running and is_office_time(self.now) and self.random.random() < 0.2:
            for n in apps[self.random.randrange(2) :: 2]:
                self.compared[n], self.commits[n] = self.now - 10, self.commits[n] + 1

    def restart(self):
        """A controller that starts compares every app."""
        self.is_running, self.tick = True, self.now + self.timeout
        self.compared = [self.now + 10] * len(self.compared)

    def objects(self):
        for n, (at, commit) in enumerate(zip(self.compared, self.commits, strict=True)):
            sync = {"revision": f"{commit:040x}"}
            yield app(f"app-{n}", status={"reconciledAt": format_time(at), "sync": sync})

    def play(self, seconds):
        """The pager's events, each with the minutes from the start to it."""
        start, events = self.now, []
        while self.now < start + seconds:
            self.advance()
            paged, _ = self.pipeline.run(self.now, self.objects())
            events += [(one.transition, (self.now - start) // MINUTE) for one in paged]
        return events


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def minutes(timeout):
    return f"{timeout // MINUTE}m"


@pytest.mark.parametrize("seed", [0, *slow(1, 2)])
@pytest.mark.parametrize("apps", [3, *slow(20)])
@pytest.mark.parametrize("timeout", TIMEOUTS, ids=minutes)
def test_a_healthy_week_of_argo_cd_has_no_page(timeout, apps, seed):
    assert ArgoCd(timeout, apps, seed).play(7 * DAY) == []


@pytest.mark.parametrize("seed", [0, *slow(*range(1, 10))])
@pytest.mark.parametrize("apps", [3, 20])
@pytest.mark.parametrize("timeout", TIMEOUTS, ids=minutes)
def test_each_stop_of_argo_cd_pages_in_time(timeout, apps, seed):
    argo_cd, limit = ArgoCd(timeout, apps, seed), max(25, 4 * timeout // MINUTE)
    for _ in range(3):
        assert argo_cd.play(8 * timeout + argo_cd.random.randrange(HOUR)) == []
        argo_cd.is_running = False
        [(transition, after)] = argo_cd.play(5 * HOUR)
        assert transition == "stale" and after <= limit
        argo_cd.restart()
        assert argo_cd.play(RUN_EVERY) == [("resolved", 5)]


def test_the_default_timer_is_known_at_the_second_run():
    argo_cd = ArgoCd(2 * MINUTE, 20, seed=0)
    argo_cd.now += 8 * HOUR
    argo_cd.play(2 * RUN_EVERY)
    argo_cd.is_running = False
    assert [transition for transition, _ in argo_cd.play(25 * MINUTE)] == ["stale"]


def test_outages_do_not_teach_a_slower_pace():
    argo_cd = ArgoCd(2 * MINUTE, 3, seed=0)
    argo_cd.play(HOUR)
    for _ in range(6):
        argo_cd.is_running = False
        [(transition, after)] = argo_cd.play(10 * HOUR)
        assert transition == "stale" and after <= 25
        argo_cd.restart()
        assert argo_cd.play(RUN_EVERY) == [("resolved", 5)]


@pytest.mark.parametrize("apps", [3, *slow(20)])
def test_an_argo_cd_with_no_timer_never_pages(apps):
    assert ArgoCd(0, apps, seed=0).play(7 * DAY) == []


def test_flux_with_an_hourly_interval_does_not_page_when_a_busy_day_ends():
    pipeline, passed, paged = Pipeline(["Kustomization"]), NOW - 1, []
    for now in range(NOW, NOW + 3 * DAY, RUN_EVERY):
        if is_office_time(now) or now - passed >= HOUR + RUN_EVERY:
            passed = now - 1
        layers = [kustomization(name, at=passed, spec={"interval": "1h"}) for name in "abcde"]
        paged += pipeline.run(now, layers)[0]
    assert paged == []
    stopped = [pipeline.run(passed + minute * MINUTE, layers)[0] for minute in (75, 80)]
    assert list(map(len, stopped)) == [0, 1]
