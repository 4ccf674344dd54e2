"""The estate on which each release wrote its `tests/data/state-of-*.gz`. Never regenerate those.

Each made a run on the green estate, one on the broken one, was given the silence and (where it
had them) the acknowledgement, and ran twice more, an hour apart. The open pages are beside it.
"""

from reporter.rules.times import DAY, format_time
from tests.support.objects import NOW, app, failing, kustomization, source, suspended, waiting

LOST = {
    "type": "ComparisonError",
    "lastTransitionTime": format_time(NOW - DAY),
    "message": 'Failed to load live state: failed to get cluster info for "https://CANARY": error '
    'synchronizing cache state : failed to get server version: Get "https://CANARY/version": '
    "dial tcp 127.0.0.1:1: connect: connection refused",
}
EDGE = {"destination": {"name": "edge", "namespace": "shop"}}


def green():
    names = ["base", "web", "api", "paused", "silenced", "acked", "mended"]
    return [source(), *map(kustomization, names), *(app(f"edge-{n}", spec=EDGE) for n in range(5))]


def broken():
    return [
        *(app(f"edge-{n}", "Unknown", spec=EDGE, status={"conditions": [LOST]}) for n in range(5)),
        failing("base"),
        waiting("web", "base"),
        waiting("api", "base"),
        *map(suspended, ["paused", "silenced", "acked", "mended"]),
    ]


def connect(world, hook, bot, pager):
    """A machine, a chat, a pager, and a team's chat that does not get the root of its objects."""
    slack = {"type": "slack", "api_url": bot.url, "token": bot.TOKEN}
    world.config |= {"deep": True, "digest": False}
    world.config["sinks"] = [
        {"type": "webhook", "url": hook.url, "events": ["stale", "blocked", "resolved"]},
        slack | {"name": "chat", "channel": "#alerts"},
        slack | {"name": "team", "channel": "#team", "match": {"names": ["web", "api"]}},
        {"type": "pagerduty", "url": pager.url, "routing_key": pager.ROUTING_KEY},
    ]
