"""A frozen state of format 1 with a value of its own in each field. Never regenerate it."""

from msgspec.structs import replace

from reporter.rules.findings import (
    Description,
    Destination,
    Extras,
    Key,
    Resource,
    State,
    Version,
)
from reporter.state import codec
from reporter.tracking.controllers import Pulse
from reporter.tracking.corrections import Corrections
from reporter.tracking.episodes import Ack, Clock, Episode, Flaps, Notice, Told
from reporter.tracking.history import History, Record
from reporter.tracking.silences import Silence, Silences
from reporter.tracking.stored import Claim, KindSummary, Lost, SinkRecord, Spell, StoredState
from reporter.tracking.track import Memory
from tests.support.tools import ROOT

SAMPLE = ROOT / "tests/data/state-format-1-every-field.gz"

EXTRAS = Extras(
    diagnosis="HookFailed",
    resources=(Resource(kind="Job", namespace="shop", name="migrate"),),
    resource_count=2,
    destination=Destination(cluster="prod", namespace="shop"),
    version=Version(wanted="2.0", running="1.0"),
    is_digest=True,
    who="ann",
)
SAID = Description(
    State.STALE, "SyncRetrying", "abc1234", "retrying", Key("a", "b", "c"), {"t": "a"}, EXTRAS
)
TOLD = Told(
    transitions=frozenset(["stale", "blocked", "failure", "resolved"]),
    queue=(Notice("stale", 30, SAID, State.PENDING, existing=True),),
    delivered=True,
    unsure=True,
    silently=True,
    was_paused=True,
    last_was_pause=True,
    named_root=True,
    withheld="held",
    thread="1.1",
    later_thread="1.2",
    last_told=31,
    labels={"severity": "page"},
)
EPISODE = Episode(
    key=Key("Application", "argocd", "shop"),
    uid="uid",
    opened=1,
    opened_run=2,
    description=SAID,
    previous=State.BLOCKED,
    changed=3,
    changed_run=4,
    stuck=5,
    clock=Clock(
        since=6,
        sightings=7,
        was_freed=True,
        seen=8,
        earliest=9,
        not_before=10,
        applied="a",
        held=True,
    ),
    waits=True,
    root_stuck=12,
    root_recovered=13,
    incident=Key("Incident", "", "outage"),
    subsided=14,
    peak=15,
    flaps=Flaps(announced=16, before=(17,), flapping=True, muted=True),
    ignored=True,
    silenced_until=18,
    ack=Ack(until=19, by="U1", comment="on it", reactions=("U2",)),
    hushed=20,
    selector="selector",
    unseen=21,
    audience=("pager", "chat"),
    told={
        "pager": TOLD,
        "chat": Told(delivered=True, queue=(Notice("reminder", 32, SAID, None),)),
    },
    closed=22,
    outcome="gone",
)
RECORD = Record(
    key=EPISODE.key,
    opened=40,
    stuck=41,
    closed=42,
    outcome="synced",
    state=State.BLOCKED,
    reason="SyncFailed",
    cause="a/b/c",
    diagnosis="HookFailed",
    destination="prod",
    labels={"t": "a"},
    audience=("pager",),
)
SINK = SinkRecord(
    added_run=50,
    silent_start=True,
    digest_since=51,
    lost=Lost(flapping=52, rejected=53, expired=54),
    tracks=True,
    absent_since=55,
    failing_since=56,
    rejected_in_a_row=57,
    digest_checked=58,
    digest_made_up="2026-06-01",
    digest_lost={"chat": Lost(expired=59)},
    digest_due=60,
    digest_counts={"Application": {State.STALE: 61}},
    trend={"2026-06-01": 62},
    role="owner",
    receiver="receiver",
)


def every_field(history):
    return StoredState(
        cluster="prod",
        former_names=[("former", 70)],
        write="write",
        run=71,
        last_run=72,
        gap=73,
        last_scan=74,
        last_error="timeout",
        after_loss=True,
        claim=Claim(holder="holder", until=75, until_wall=76.5),
        scope="scope",
        readable={"Application": ["argocd"]},
        never_read=["HelmRelease"],
        kinds=[KindSummary("Application", "forbidden", {State.STALE: 77}, 78, "grant")],
        trend={"2026-06-01": 79},
        sinks={"pager": SINK},
        silences=Silences([Silence("shop", 80, "moving", "U3")]),
        spells=[Spell("cluster", 81, 82, "timeout", 83, ["a"], ["b"], ["c"])],
        episodes=[EPISODE],
        memory=Memory(
            {"shop": Corrections(84, 85, 86, 87, 88, "DriftLoop")},
            {"kustomize-controller": Pulse(89, 90, "abc", 91, 1, 92)},
        ),
        history=history,
    )


def test_each_value_is_read_into_its_own_field():
    """A field that is added later has its default here."""
    stored = codec.decode(SAMPLE.read_bytes())
    [batch] = stored.history.batches
    assert (batch.first, batch.last, batch.count, batch.records()) == (42, 42, 1, [RECORD])
    assert stored == every_field(History(since=39, batches=(batch,), recovering=(RECORD,)))


def test_no_field_of_an_episode_is_left_out_of_its_row():
    stored = every_field(History())
    assert codec.decode(codec.encode(stored, 2**20)) == stored


def test_an_encoder_that_is_used_again_writes_what_has_changed():
    encoder, stored = codec.Encoder(), every_field(History())
    for run, count in enumerate([450, 450, 3]):
        stored.episodes = [EPISODE, *(replace(EPISODE, changed_run=run) for _ in range(count))]
        assert codec.decode(encoder.encode(stored, 2**20)) == stored
