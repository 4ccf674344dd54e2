"""Groups of objects that several reports are tried on."""

from reporter.rules.times import DAY, format_time
from tests.support.objects import NOW, app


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
