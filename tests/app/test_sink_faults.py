import time

import pytest
from msgspec.structs import replace

from reporter.errors import TransientError
from reporter.rules.times import DAY, HOUR
from reporter.state import codec
from reporter.state.file import FileStore
from reporter.tracking.silences import Silence
from tests.support.objects import failing, kustomization, stalled, suspended
from tests.support.receiver import Receiver, answer, drip, drop, hang

pytestmark = pytest.mark.usefixtures("no_backoff")

FAULTS = {
    "500": answer(500),
    "429 past the deadline": answer(429, Retry_After=3600),
    "404": answer(404, "<html>CANARY"),
    "redirect": answer(302, Location="/elsewhere"),
    "nothing": drop,
    "hang": hang,
    "drip": drip,
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_the_others_get_theirs_on_time_and_the_failed_one_catches_up(world, hook, serving, fault):
    healthy, arrivals = world.sink(serving(Receiver())), []
    healthy.on_request = lambda request: arrivals.append(time.monotonic())
    world.put(suspended("a"), failing("b"))
    hook.always = fault
    started = time.monotonic()
    assert "sink 'hook'" in world.run("--deadline", "3s", code=1).err
    assert time.monotonic() - started < 3.5
    assert max(arrivals) - started < 2
    assert world.standing("a") == {"hook": "queued", "webhook": "sent"}
    hook.always = None
    world.run()
    world.run()
    assert [event["id"] for event in hook.take()] == [event["id"] for event in healthy.take()]
    assert len(arrivals) == 2


def test_what_was_missed_goes_out_in_order(world, hook):
    hook.always = answer(503)
    for step in (failing("x"), suspended("x")):
        world.put(step)
        world.run(code=1)
    hook.always = None
    world.run()
    assert [(e["type"], e["timestamp"][11:16]) for e in hook.take()] == [
        ("drift.stale", "12:00"),
        ("drift.blocked", "12:05"),
    ]


def test_episodes_inside_an_outage_are_told_once_as_over(world, hook, slack):
    hook.always = slack.always = answer(503)
    for step in (suspended("x"), kustomization("x")) * 2:
        world.put(step)
        world.run(code=1)
    hook.always = slack.always = None
    world.run()
    assert [(e["type"][6:], e["data"]["over"]) for e in hook.take()] == [
        ("blocked", True),
        ("resolved", True),
    ]
    assert "(blocked: Suspended) (already over: synced after 5m)" in slack.texts()[0]


def test_backlog_expires_and_is_counted_but_an_owed_recovery_never_does(world, hook):
    world.config["sinks"][0]["events"].append("digest")
    world.put(suspended("told"))
    world.run()
    hook.take()
    hook.always = answer(503)
    world.put(suspended("missed"), suspended("still"))
    world.run(code=1)
    world.put(kustomization("told"), kustomization("missed"))
    world.run(code=1)
    world.run(code=1, after=40 * DAY)
    hook.always = None
    world.run()
    *alerts, digest = hook.take()
    assert [(e["type"][6:], e["data"]["name"]) for e in alerts] == [
        ("blocked", "still"),
        ("resolved", "told"),
    ]
    assert [(one["sink"], one["summary"]) for one in digest["data"]["lost"]] == [
        ("hook", "1 expired")
    ]
    world.run(after=DAY)
    assert hook.take()[0]["data"]["lost"] == []


def test_a_page_that_may_have_arrived_is_closed_however_late(world, pager):
    world.run()
    world.put(stalled("x"))
    pager.on_request = lambda request: pager.accept(request) and drop
    world.run(code=1)
    assert pager.open
    pager.on_request = lambda request: answer(503)
    world.put(kustomization("x"))
    world.run(code=1)
    world.run(code=1, after=3 * DAY)
    pager.on_request = lambda request: None
    world.run()
    assert pager.open == {}


@pytest.mark.parametrize(
    ("status", "standing"), [(400, "dropped"), (409, "dropped"), (500, "queued")]
)
def test_one_event_that_a_receiver_will_not_take_dams_nothing(world, hook, status, standing):
    hook.on_request = lambda request: answer(status) if b"poison" in request.body else None
    world.put(suspended("poison"), suspended("b"), suspended("c"))
    world.run(code=1)
    assert hook.news() == [("blocked", "b"), ("blocked", "c")]
    assert world.standing("poison") == {"hook": standing}
    assert world.stored().sinks["hook"].lost.rejected == (standing == "dropped")


def test_no_recovery_is_sent_for_a_rejected_announcement(world, hook):
    hook.always = answer(503)
    for step in (suspended("x"), kustomization("x")):
        world.put(step)
        world.run(code=1)
    hook.always, hook.script = None, [answer(400)]
    world.run(code=1)
    world.run()
    assert hook.news() == []


@pytest.mark.parametrize(
    "template",
    ["{{ nope }}", "{% if %}", "", "{# only #}", "{{ 1 / 0 }}", "{{ cluster.__class__.__mro__ }}"],
)
def test_a_broken_template_costs_no_alert(world, hook, slack, template):
    world.config["templates"] = world.folder
    for name in ("alert.j2", "event.j2"):
        (world.folder / name).write_text(template)
    world.put(suspended("a"), suspended("b"))
    assert world.run().err.count("is not used") == 2
    assert "*flux/a* is suspended" in slack.texts()[0]
    assert "flux/a is suspended" in hook.take()[0]["data"]["text"]
    assert "✗ templates: alert.j2" in world.call("check", code=2).out


def test_a_template_is_overridden_by_its_file_name(world, hook, slack):
    world.config["templates"] = world.folder
    override = "{{ cluster }}\r\n{% for e in entries %}{{ e.name | bold }}{% endfor %}"
    (world.folder / "alert.j2").write_text(override, encoding="utf-8-sig")
    world.put(suspended("<a>"))
    world.run()
    assert slack.texts() == ["prod-eu\n*&lt;a&gt;*"]
    assert "flux/<a> is suspended" in hook.take()[0]["data"]["text"]


def test_sinks_added_renamed_and_removed(world, hook, pager, serving):
    world.put(suspended("old"))
    world.run()
    assert (hook.news(), pager.actions()) == ([("blocked", "old")], [])
    assert world.standing("old")["pagerduty"] == "recorded"

    added = world.sink(serving(Receiver()), name="added")
    world.run()
    assert [event["data"]["existing"] for event in added.take()] == [True]

    world.config["sinks"][0] |= {"name": "renamed", "renamed_from": "hook"}
    absent = world.config["sinks"].pop()
    world.run()
    world.config["sinks"].append(absent)
    world.run()
    assert (hook.news(), added.news()) == ([], [])

    world.config["sinks"].pop()
    world.put(kustomization("old"))
    world.run()
    assert (hook.news(), pager.actions()) == ([("resolved", "old")], [("resolve", "old")])
    world.run(after=DAY + HOUR)
    memory = world.stored()
    assert (sorted(memory.sinks), memory.episodes) == (["pagerduty", "renamed"], [])


def test_a_page_whose_reply_was_lost_is_closed_though_it_recovers_under_a_silence(world, pager):
    world.run()
    world.put(stalled("x"))
    pager.on_request = lambda request: pager.accept(request) and drop
    world.run(code=1)
    assert pager.open
    pager.on_request = lambda request: None
    world.call("silence", "x", "--for", "4h")
    world.put(kustomization("x"))
    world.run()
    assert pager.open == {}


def test_a_mark_that_is_repeated_counts_nothing_twice(world, hook, monkeypatch):
    """The mark lands, its reply is lost, and a silence is written on top before it is read back."""
    swap, writes = FileStore.swap, []

    def losing_the_second_reply(store, previous, data, deadline, **options):
        writes.append(landed := swap(store, previous, data, deadline, **options))
        if len(writes) != 2:
            return landed
        on_top = replace(codec.decode(data), silences=[Silence("other", 2**40)])
        swap(store, landed, codec.encode(on_top, store.max_bytes), deadline)
        raise TransientError("no reply", may_have_arrived=True)

    monkeypatch.setattr(FileStore, "swap", losing_the_second_reply)
    hook.always = answer(400)
    world.put(suspended("a"), suspended("b"))
    world.run(code=1)
    record = world.stored().sinks["hook"]
    assert (len(writes), len(world.stored().silences)) == (3, 1)
    assert (record.rejected_in_a_row, record.lost.rejected, record.failing_since) == (2, 2, 0)


@pytest.mark.parametrize(
    "rest", [b"Content-Length: 50\r\n\r\nok", b"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n"]
)
def test_a_2xx_is_success_even_if_its_body_is_cut(world, hook, rest):
    def cut(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + rest)
        handler.close_connection = True

    hook.always = cut
    world.put(stalled("base"))
    world.run()
    world.run()
    assert len(hook.requests) == 1
