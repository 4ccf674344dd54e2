"""Random histories of object changes, sink failures and crashes, through the real `run_once`."""

from collections import defaultdict

import msgspec
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from msgspec.structs import replace

from reporter.app.run import run_once
from reporter.app.wiring import Wiring
from reporter.cluster.file_source import FileSource
from reporter.config.settings import Settings, SinkSettings
from reporter.documents.text import Text
from reporter.errors import ReporterError, TransientError
from reporter.notify.routes import Match
from reporter.notify.stored import StoredState
from reporter.rules.times import DAY, HOUR, MINUTE
from reporter.sinks.base import Parcel, Sink
from reporter.state import codec
from reporter.state.in_memory import InMemoryStore
from reporter.tracking.silences import Ack, Silence
from tests.support.objects import NOW, failing, kustomization, suspended, waiting

NAMES = ["a", "b"]
STATES = {
    "synced": "synced",
    "stale": "stale",
    "blocked": "blocked",
    "pending": "pending",
    "waiting": "stale",
}
SINKS = {"all": None, "only-a": Match(names=("a",))}
CHAT = "chat"
NAGGING, REMIND_EVERY = "all", 3 * HOUR


def made(name, state, now):
    """`b` is the root for which `a` waits, and `b` itself waits for one that is fine."""
    return {
        "synced": kustomization(name, at=now),
        "stale": failing(name),
        "blocked": suspended(name),
        "pending": kustomization(name, "False", "PruneFailed", at=now),
        "waiting": waiting(name, "b" if name == "a" else "z"),
    }[state]


class Crash(BaseException):
    pass


class CrashingStore(InMemoryStore):
    writes_left = float("inf")
    lands = False

    def swap(self, *arguments, **options):
        self.writes_left -= 1
        if self.writes_left < 0 and not (self.lands and self.writes_left == -1):
            raise Crash
        stored = super().swap(*arguments, **options)
        if self.writes_left < 0:
            raise Crash
        return stored


class RecordingSink(Sink):
    def parcels(self, outbox):
        for event in outbox.alerts:
            yield Parcel(
                [event], "", lambda deadline, event=event: self.machine.receive(self.name, event)
            )


class Delivery(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now = NOW
        self.store = CrashingStore()
        self.objects = {}
        self.health = defaultdict(lambda: "up")
        self.received = defaultdict(list)
        self.excused = False
        self.model = {}
        self.transitions = []
        self.states = {}
        self.clocks = {}
        self.runs = []
        self.silences = {}
        self.hushed = set()
        self.acks = {}
        self.last_told = {}
        self.last_quiet = {}
        self.named_in_chat = set()

    def receive(self, sink, event):
        if self.health[sink] == "down":
            raise ReporterError("down")
        if event.type != "resolved" and not (event.closed or event.stands_for_root):
            assert self.silences.get(event.key.name, 0) <= self.now
        if sink == NAGGING:
            self.note_told(event)
        if event.type == "reminder":
            assert sink == NAGGING
            return self.reply(sink)
        if event.stands_for_root:
            assert (sink, event.key.name) == (CHAT, "b")
        if sink == CHAT:
            self.named_in_chat |= {key.name for key in (event.key, *event.waiting)}
            return self.reply(sink)
        self.received[sink].append(event)
        return self.reply(sink)

    def note_told(self, event):
        episode = event.key.name, event.opened
        if event.type == "reminder":
            assert (self.model.get(episode[0]), event.closed) == (event.opened, 0)
            assert self.acks.get(episode, 0) <= self.now
            follows_quiet = self.last_quiet.get(episode[0], 0) > self.last_told[episode]
            assert (
                self.excused or follows_quiet or self.now - self.last_told[episode] >= REMIND_EVERY
            )
        self.last_told[episode] = self.now

    def reply(self, sink):
        if self.health[sink] == "loses replies":
            self.excused = True
            raise TransientError("no reply", may_have_arrived=True)

    @rule(name=st.sampled_from(NAMES), state=st.sampled_from([*STATES, None]))
    def change(self, name, state):
        self.objects[name] = state
        self.run(5 * MINUTE)

    @rule(
        sink=st.sampled_from(list(SINKS)), health=st.sampled_from(["up", "down", "loses replies"])
    )
    def set_health(self, sink, health):
        self.health[sink] = health

    @rule(
        name=st.sampled_from(NAMES),
        state=st.sampled_from(list(STATES)),
        writes=st.integers(0, 1),
        lands=st.booleans(),
    )
    def crash(self, name, state, writes, lands):
        self.store.writes_left, self.store.lands = writes, lands
        self.change(name, state)
        self.store.writes_left = float("inf")

    @rule(name=st.sampled_from(NAMES), seconds=st.sampled_from([7 * MINUTE, 90 * MINUTE]))
    def silence(self, name, seconds):
        self.silences[name] = self.now + seconds
        self.last_quiet[name] = max(self.last_quiet.get(name, 0), self.now + seconds)
        stored = codec.decode(self.store.data) if self.store.data else StoredState(cluster="c")
        stored = replace(stored, silences=[Silence(*one) for one in self.silences.items()])
        self.store.data = codec.encode(stored, self.store.max_bytes)

    @rule(name=st.sampled_from(NAMES), seconds=st.sampled_from([7 * MINUTE, 5 * HOUR]))
    def acknowledge(self, name, seconds):
        if name in self.model:
            self.acks[name, self.model[name]] = self.now + seconds
            self.last_quiet[name] = max(self.last_quiet.get(name, 0), self.now + seconds)
            stored = codec.decode(self.store.data)
            ack = {f"Kustomization/flux/{name}": Ack(self.now + seconds, "ops")}
            stored = replace(stored, acks=stored.acks | ack)
            self.store.data = codec.encode(stored, self.store.max_bytes)

    @rule(after=st.sampled_from([5 * MINUTE, 2 * HOUR, 2 * DAY]))
    def run(self, after):
        self.now += after
        events = ("stale", "blocked", "resolved")
        sinks = [
            SinkSettings(
                type="stdout",
                name=n,
                events=events,
                match=m,
                remind_every=REMIND_EVERY * (n == NAGGING),
            )
            for n, m in (SINKS | {CHAT: None}).items()
        ]
        job = Wiring(Settings(cluster="c", deep=True, sinks=tuple(sinks), digest=False))
        job.sinks = [RecordingSink(one, job.guides) for one in sinks]
        for sink in job.sinks:
            sink.machine, sink.for_people = self, sink.name == CHAT
        estate = [made(name, state, self.now) for name, state in self.objects.items() if state]
        job.source = FileSource(
            [Text("", msgspec.json.encode([kustomization("z", at=self.now), *estate]))]
        )
        job.store, before = self.store, self.store.data
        try:
            run_once(job, now=self.now)
        except Crash:
            self.excused = True
        if self.store.data != before:
            self.observe()

    def observe(self):
        """An independent model of which transitions a recorded run has seen."""
        self.runs.append(self.now)
        for name, kind in self.objects.items():
            if self.silences.get(name, 0) > self.now and (name in self.model or kind != "synced"):
                self.hushed.add((name, self.model.get(name, self.now)))
            if kind in ("synced", None):
                for known in (self.model, self.states, self.clocks):
                    known.pop(name, None)
                continue
            opened = self.model.setdefault(name, self.now)
            state = self.states[name] = self.effective_state(name, kind)
            if state != "pending" and (name, opened, state) not in self.transitions:
                self.transitions.append((name, opened, state))

    def effective_state(self, name, kind):
        """Pending turns stale after an hour of runs, counted from its last fresh start."""
        clock = self.clocks.setdefault(name, {"age": None, "freed": 0, "last": None, "let go": 0})
        freed = clock["last"] == "waiting" and kind != "waiting" and not clock["freed"]
        if restarts := freed or (clock["last"] == "blocked" and kind != "blocked"):
            clock["let go"] = self.now
        if restarts or clock["age"] is None:
            clock["age"] = 0
        else:
            gap, usual = self.now - self.runs[-2], self.runs[-2] - self.runs[-3:][0]
            was_absent = gap > 36 * HOUR or (usual and gap > max(3 * usual, HOUR))
            clock["age"] += 0 if was_absent else gap
        if STATES[kind] == "stale":
            clock["age"] = max(clock["age"], self.now - clock["let go"])
        clock |= {"freed": clock["freed"] or freed, "last": kind}
        stays_stale = self.states.get(name) == "stale" and not restarts
        if kind == "blocked":
            return kind
        return "stale" if clock["age"] > HOUR or stays_stale else "pending"

    @invariant()
    def repeats_carry_the_same_id_and_need_an_excuse(self):
        for events in self.received.values():
            ids = [event.id for event in events]
            assert len(set(ids)) == len({(e.key, e.opened, e.transition) for e in events})
            assert self.excused or len(set(ids)) == len(ids)

    @invariant()
    def no_recovery_without_its_announcement(self):
        for events in self.received.values():
            announced = set()
            for event in events:
                assert event.type != "resolved" or event.alert in announced
                announced.add(event.alert)

    @invariant()
    def the_state_stays_bounded(self):
        if self.store.data:
            episodes = codec.decode(self.store.data).episodes
            assert len(episodes) <= len(NAMES) * (3 + 3 * (len(SINKS) + 1))

    def teardown(self):
        self.health.clear()
        self.store.writes_left = float("inf")
        for after in (5 * MINUTE, *[2 * HOUR] * 6):
            self.run(after)
        stored = codec.decode(self.store.data)
        for sink, match in SINKS.items():
            events, lost = self.received[sink], stored.sinks[sink].lost
            wanted = {one for one in self.transitions if not match or one[0] == "a"}
            got = {(e.key.name, e.opened, e.type) for e in events if e.type != "resolved"}
            assert got <= wanted
            # Whatever did not arrive is one of the counted exceptions.
            assert (
                len({one for one in wanted - got if one[:2] not in self.hushed})
                <= lost.expired + lost.flapping
            )
            open_there = {e.alert for e in events} - {
                e.alert for e in events if e.type == "resolved"
            }
            really_open = {(n, at) for n, at in self.model.items() if not match or n == "a"}
            assert {(key.name, opened) for key, opened, _ in open_there} == really_open
            assert {(n, at, self.states[n]) for n, at in really_open} <= got
        # Every silence and acknowledgement is over, so whatever is stuck has been told lately.
        assert all(self.now - self.last_told[one] < REMIND_EVERY for one in self.model.items())
        assert self.model.keys() <= self.named_in_chat
        self.objects = {}
        for after in (5 * MINUTE, 2 * DAY):
            self.run(after)
        assert codec.decode(self.store.data).episodes == []


@pytest.mark.usefixtures("no_backoff")
def test_every_history_keeps_the_promises():
    limits = settings(
        max_examples=120,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(3)(Delivery), settings=limits)
