import email
import email.policy

import pytest
from aiosmtpd.controller import Controller

from reporter.rules.times import DAY
from tests.support.certificates import OldAuthority
from tests.support.objects import suspended
from tests.support.receiver import Receiver, answer
from tests.support.tools import free_port


class Mattermost(Receiver):
    def accept(self, request):
        return answer(400) if len(request.json()["text"]) > 4000 else super().accept(request)


def test_mattermost_gets_one_message_within_its_own_limit(world, serving):
    chat = serving(Mattermost())
    url = f"mmost://127.0.0.1:{chat.port}/CANARYtoken"
    world.config["sinks"] = [{"type": "apprise", "url": url, "mention": "@oncall"}]
    world.put(*(suspended(f"service-{n}") for n in range(200)))
    world.run()
    [message] = chat.take()
    assert message["text"].startswith("prod-eu: flux/service-0 is suspended; and 199 more")
    assert "@oncall" in message["text"]
    assert message["text"].endswith(f"… +{200 - message['text'].count('✗')} more")


class Teams(Receiver):
    def accept(self, request):
        return answer(413) if len(request.body) > 28_000 else super().accept(request)


@pytest.mark.parametrize(
    ("options", "suffix", "named"),
    [("", "", 30), ("&overflow=split", "", 30), ("", "\u8b66" * 100, 10)],
    ids=["plain", "told to split", "outside ASCII"],
)
def test_a_teams_message_names_as_many_objects_as_fit_its_card(
    world, serving, options, suffix, named
):
    teams = serving(Teams(OldAuthority(world.folder).server_context()))
    url = f"workflows://127.0.0.1:{teams.port}/flow/CANARY?verify=no{options}"
    world.config["sinks"] = [{"type": "apprise", "url": url}]
    world.put(*(suspended(f"service-{n}{suffix}") for n in range(200)))
    world.run()
    [message] = teams.take()
    text = message["attachments"][0]["content"]["body"][-1]["text"]
    assert text.count("✗") >= named
    assert text.endswith(f"+{200 - text.count('✗')} more")


def test_real_smtp(world):
    mails = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    try:
        url = f"mailto://127.0.0.1:{server.port}?from=drift@example.com&to=oncall@example.com"
        world.config["sinks"] = [{"type": "apprise", "url": url}]
        world.put(suspended("x"))
        world.run()
        world.run(after=DAY)
    finally:
        server.stop()
    assert [mail["Subject"] for mail in mails] == [
        "prod-eu: flux/x is suspended (already there)",
        "prod-eu digest: 1 needs a person",
    ]
    assert "flux get kustomizations x -n flux" in mails[0].get_body(["plain"]).get_content()


def test_a_url_that_apprise_does_not_know_is_named_by_its_key(world):
    world.config["sinks"] = [{"type": "apprise", "url": "nosuch://CANARY"}]
    assert "sinks[0].url" in world.call("check", code=2).out
