"""A realistic estate: 60% Applications of about 12 KB, 20% each of the two Flux kinds."""

import hashlib

from reporter.rules.times import DAY
from tests.support import objects

NAMESPACES = 50
SOURCES = 50
RESOURCES_PER_APP = 28


def _commit(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()


def _application(n):
    name, namespace = f"service-{n}", f"team-{n % NAMESPACES}"
    make = {0: objects.blocked_app}.get(n // 5 % 50, objects.app)
    app = make(name, namespace=namespace, metadata={"labels": {"team": namespace}})
    resources = [
        {"group": "apps", "version": "v1", "kind": "Deployment", "namespace": namespace}
        | {"name": f"{name}-{_commit(n, part)[:6]}"}
        for part in range(RESOURCES_PER_APP)
    ]
    source, status = app["spec"]["source"], app["status"]
    status["sync"]["revision"] = _commit(n)
    status["resources"] = [one | {"status": "Synced"} for one in resources]
    status["operationState"]["syncResult"] = {
        "revision": _commit(n),
        "source": source,
        "resources": [
            one | {"status": "Synced", "message": f"deployment.apps/{one['name']} configured"}
            for one in resources
        ],
    }
    status["history"] = [
        {"id": past, "revision": _commit(n, past), "source": source}
        | {"deployedAt": "2026-05-01T12:00:00Z"}
        for past in range(10)
    ]
    return app


def _kustomization(n):
    make = {0: objects.failing}.get(n // 5 % 50, objects.kustomization)
    entries = [
        {"id": f"team_{_commit(n, part)[:12]}_apps_Deployment", "v": "v1"} for part in range(25)
    ]
    history = [
        objects.attempt("ReconciliationSucceeded", objects.NOW - days * DAY) for days in range(5)
    ]
    status = {"inventory": {"entries": entries}, "history": history}
    return make(f"layer-{n}", namespace=f"team-{n % NAMESPACES}", status=status)


def _release(n):
    values = {f"setting{part}": _commit(n, part) for part in range(40)}
    return objects.release(
        f"chart-{n}", namespace=f"team-{n % NAMESPACES}", spec={"values": values}
    )


def watched(size):
    """Two in a hundred Applications and Kustomizations are stuck."""
    makers = [_application] * 3 + [_kustomization, _release]
    return (makers[n % 5](n) for n in range(size))


def sources():
    return [objects.source(namespace=f"team-{n}") for n in range(SOURCES)]
