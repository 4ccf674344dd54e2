"""Seeded timelines with overlapping faults, pauses, silences and missed runs.

The test keeps its own account of what is broken, of which pages are open, and of whom chat has
named. Only who is a member of a page comes from the state.
"""

import random
from collections import defaultdict

import pytest
from msgspec.structs import replace

from reporter.rules.times import HOUR, MINUTE
from reporter.tracking.silences import Silence
from tests.support import failures
from tests.support.failures import failed_release, failed_sync, on, retrying_sync
from tests.support.objects import NOW, app, failing, kustomization, merged, release, waiting
from tests.support.pipeline import Pipeline

# A failure gets a threshold, and one more if it follows another, and flapping takes an hour.
LONG_ENOUGH = 2 * HOUR + 30 * MINUTE
SKIP = {"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}
SUSPEND = {"spec": {"suspend": True}}


def cannot_compare(message):
    return lambda name, at: on(f"cluster-{int(name[-1]) % 4}", name, message, at)


KINDS = {
    "Application": (
        app,
        SKIP,
        [
            failed_sync,
            retrying_sync,
            lambda name, at: app(name, "OutOfSync", phase="Running", at=at),
            *map(cannot_compare, [failures.UNREACHABLE, failures.HOST_DOWN, failures.BAD_YAML]),
        ],
    ),
    "Kustomization": (
        kustomization,
        SUSPEND,
        [
            lambda name, at: failing(name, at=at),
            lambda name, at: waiting(name, f"k-{int(name[-1]) // 2}", at=at),
        ],
    ),
    "HelmRelease": (
        release,
        SUSPEND,
        [failed_release, lambda name, at: failed_release(name, at, is_final=True)],
    ),
}
NAMES = {kind: [f"{kind[0].lower()}-{n}" for n in range(8)] for kind in KINDS}


class Timeline:
    def __init__(self, seed, deep):
        self.random, self.now = random.Random(seed), NOW
        self.pipeline = Pipeline(KINDS, deep=deep, frozen_after=0)
        self.broken, self.paused, self.silenced_until = {}, set(), {}
        self.disturbed = defaultdict(int)
        """By object, when it or anything that it could wait on last changed or was silenced."""
        self.pages, self.named_in_chat = {}, set()
        self.paged_for = {}
        """By object, its page and the fault that it had when it came under that page."""
        self.checked = 0

    def disturb(self, names, until=0):
        related = NAMES["Kustomization"] if names[0].startswith("k") else names
        self.disturbed |= {one: max(self.disturbed[one], self.now, until) for one in related}

    def change(self):
        kind = self.random.choice(list(KINDS))
        names = self.random.sample(NAMES[kind], self.random.choice([1, 1, 3, 7]))
        step = self.random.choice(["break", "break", "mend", "pause", "resume", "silence"])
        fault, until = self.random.choice(KINDS[kind][2]), 0
        if step == "break":
            self.broken |= {name: fault(name, self.now) for name in names}
        elif step == "mend":
            self.broken = {name: one for name, one in self.broken.items() if name not in names}
        elif step == "silence":
            until = self.now + self.random.choice([20 * MINUTE, 3 * HOUR])
            silences = [*self.pipeline.stored.silences, *(Silence(name, until) for name in names)]
            self.pipeline.stored = replace(self.pipeline.stored, silences=silences)
        else:
            self.paused = self.paused | set(names) if step == "pause" else self.paused - set(names)
        self.disturb(names, until)

    def objects(self):
        for kind, (well, pause, _) in KINDS.items():
            for name in NAMES[kind]:
                subject = self.broken.get(name) or well(name)
                yield merged(subject, pause) if name in self.paused else subject

    def run(self, after):
        self.now += after
        if after > HOUR:
            # Time without runs does not count, so all that is not stuck yet needs more of it.
            self.disturbed = defaultdict(int, {k: t + after for k, t in self.disturbed.items()})
        paged, chat = self.pipeline.run(self.now, self.objects())
        self.named_in_chat &= self.broken.keys() | self.paused
        for event in (one for one in chat if one.type != "resolved"):
            self.named_in_chat |= {key.name for key in event.joined or [event.key, *event.waiting]}
        self.check_pages(paged)

    def members(self):
        """By page, the objects for which the state keeps it open."""
        members = defaultdict(set)
        for key, episode in self.pipeline.stored.open_episodes().items():
            told = episode.told_to("pager")
            if told.delivered or told.member_of:
                members[str(told.member_of or key)].add(key.name)
        return members

    def is_in(self, name, page):
        return name in self.paged_for and self.paged_for[name][0] == page

    def check_pages(self, events):
        members = self.members()
        for event in events:
            if event.type != "resolved":
                assert event.subject not in self.pages, "an open page was triggered again"
                self.pages[event.subject] = set()
            elif event.subject in self.pages:
                del self.pages[event.subject]
        assert self.pages.keys() == members.keys(), "a page has no member, or a member no page"
        self.pages = dict(members)
        paged = set().union(*members.values())
        assert paged <= self.broken.keys() | self.paused

        for name, (page, fault) in self.paged_for.items():
            # A dependant may pass to another root without any change of its own.
            if self.broken.get(name) is fault and "dependsOn" not in fault["spec"]:
                assert name in members.get(page, ()), f"{page} let go of {name}, which still fails"
        self.paged_for = {
            name: self.paged_for.get(name) if self.is_in(name, page) else (page, self.broken[name])
            for page, names in members.items()
            for name in names & self.broken.keys()
        }
        for name in self.broken.keys() - self.paused:
            if self.now - self.disturbed[name] > LONG_ENOUGH:
                assert name in paged and name in self.named_in_chat, f"nobody has heard of {name}"
                self.checked += 1

    def play(self):
        self.run(0)
        for _ in range(25):
            self.change()
            for _ in range(self.random.choice([0, 1, 1, 2, 5, 18])):
                self.run(10 * MINUTE)
            if self.random.random() < 0.1:
                self.run(self.random.choice([3 * HOUR, 50 * HOUR]))
        self.paused = set()
        for names in NAMES.values():
            self.disturb(names)
        for _ in range(36):
            self.run(10 * MINUTE)
        self.broken = {}
        self.run(10 * MINUTE)


@pytest.mark.parametrize("deep", [False, True], ids=["default", "deep"])
@pytest.mark.parametrize(
    "seed", [n if n < 8 else pytest.param(n, marks=pytest.mark.slow) for n in range(100)]
)
def test_every_failure_is_told_and_every_page_has_a_member(seed, deep):
    timeline = Timeline(seed, deep)
    timeline.play()
    assert timeline.checked
    assert timeline.pages == {}
