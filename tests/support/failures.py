"""Objects that fail in the ways of which incidents are made."""

from reporter.rules.times import format_time
from tests.support.objects import NOW, app, condition, release

UNREACHABLE = (
    'Failed to load live state: failed to get cluster info for "https://CANARY": error '
    'synchronizing cache state : failed to get server version: Get "https://CANARY/version": '
    "dial tcp 10.0.0.1:443: connect: connection refused"
)
GENERATING = (
    "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: "
)
NO_PATH = GENERATING + "code = Unknown desc = CANARY: app path does not exist"
NO_BRANCH = GENERATING + "code = Unknown desc = unable to resolve 'CANARY' to a commit SHA"
BAD_YAML = (
    GENERATING
    + 'code = FailedPrecondition desc = Failed to unmarshal "web.yaml": yaml: line 3: CANARY'
)
TOKEN_EXPIRED = GENERATING + "code = Unknown desc = failed to list refs: authentication required"
HOST_DOWN = GENERATING + (
    'code = Unknown desc = failed to list refs: Get "https://CANARY/info/refs": '
    "dial tcp 10.0.0.3:443: connect: connection refused"
)
REPO_SERVER_DOWN = GENERATING + (
    'code = Unavailable desc = connection error: desc = "transport: Error while dialing: '
    'dial tcp 10.0.0.2:8081: connect: connection refused"'
)


def on(cluster, name, message=None, since=NOW, **change):
    """An app of that cluster. With a message, it cannot be compared."""
    spec = {"destination": {"name": None, "server": f"https://CANARY-{cluster}", "namespace": "a"}}
    if message is None:
        return app(name, spec=spec, **change)
    error = {
        "type": "ComparisonError",
        "message": message,
        "lastTransitionTime": format_time(since),
    }
    return app(name, "Unknown", spec=spec, status={"conditions": [error]}, **change)


def failed_sync(name, at=NOW):
    return on("core", name, sync="OutOfSync", phase="Failed", at=at)


def retrying_sync(name, at=NOW):
    retried = {"operationState": {"retryCount": 1}}
    return on("core", name, sync="OutOfSync", phase="Running", at=at, status=retried)


def failed_release(name, at=NOW, *, is_final=False):
    conditions = [condition(one, "False", "UpgradeFailed", at) for one in ("Ready", "Released")]
    stalled = [condition("Stalled", "True", "RetriesExceeded", at)] if is_final else []
    return release(name, *conditions, *stalled)
