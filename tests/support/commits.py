"""Objects that deploy from a forge's repository, at commits with short names."""

from reporter.rules.times import format_time
from tests.support.failures import BAD_YAML
from tests.support.objects import NOW, app, merged

GOOD, BAD, LATER, FIX = (digit * 40 for digit in "1234")
SHOP = "git@127.0.0.1:acme/shop.git"
INVALID = 'one or more objects failed to apply, reason: Service "web" is invalid: CANARY'


def deployed(name, commit=GOOD, *, url=SHOP, branch="main", last_good=None):
    status = {
        "sync": {"revision": commit},
        "history": [{"revision": last_good or commit, "deployedAt": format_time(NOW - 900)}],
        "operationState": {"operation": {"sync": {"revision": commit}}},
    }
    return app(name, spec={"source": {"repoURL": url, "targetRevision": branch}}, status=status)


def failed_sync(name, commit=BAD, message=INVALID, **where):
    operation = {"phase": "Failed", "message": message}
    status = {"sync": {"status": "OutOfSync"}, "operationState": operation}
    return merged(deployed(name, commit, last_good=GOOD, **where), {"status": status})


def unrendered(name, message=BAD_YAML, *, compared=NOW, branch="main", **where):
    error = {"type": "ComparisonError", "message": message, "lastTransitionTime": format_time(NOW)}
    status = {
        "sync": {"status": "Unknown", "revision": branch},
        "conditions": [error],
        "reconciledAt": format_time(compared),
    }
    return merged(deployed(name, branch=branch, **where), {"status": status})
