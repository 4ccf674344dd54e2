"""Groups of objects that several reports are tried on."""

from reporter.rules.times import DAY, MINUTE, format_time
from tests.support.objects import NOW, app
from tests.support.world import World


def report(folder, cluster, *objects, state=None, since=0, **config):
    """Runs in one cluster of a fleet, the last of them at NOW."""
    world = World(folder)
    world.config |= {"cluster": cluster, "state": f"file://{folder}/states/{state or cluster}"}
    world.config |= config
    world.put(*objects)
    for world.now in (NOW - since - 10 * MINUTE, NOW - 5 * MINUTE, NOW):
        world.call("run")


def unreachable_apps(count):
    """With `deep`, they are one incident."""
    error = {
        "type": "ComparisonError",
        "lastTransitionTime": format_time(NOW - DAY),
        "message": "Failed to load live state: failed to get cluster info for "
        '"https://CANARY": error synchronizing cache state : failed to get server version: '
        'Get "https://CANARY/version": dial tcp 127.0.0.1:1: connect: connection refused',
    }
    change = {
        "spec": {"destination": {"name": "edge", "namespace": "shop"}},
        "status": {"conditions": [error]},
    }
    return [app(f"edge-{n}", "Unknown", at=NOW - DAY, **change) for n in range(count)]
