"""A realistic estate: 60% Applications of about 12 KB, 20% each of the two Flux kinds."""

import hashlib
import time

from tests.support import objects

DAY = 24 * 3600
NAMESPACES = 50
RESOURCES_PER_APP = 28
INCIDENT_SIZE = 3


def timestamp(minutes_later=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(objects.NOW + minutes_later * 60))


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
    status["reconciledAt"] = timestamp()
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
    status = {"observedGeneration": 1, "inventory": {"entries": entries}, "history": history}
    return make(f"layer-{n}", namespace=f"team-{n % NAMESPACES}", status=status)


def _release(n):
    values = {f"setting{part}": _commit(n, part) for part in range(40)}
    chart = {"spec": {"sourceRef": {"kind": "GitRepository", "name": "repo"}}}
    spec = {"values": values, "chart": chart}
    status = {"observedGeneration": 1}
    return objects.release(
        f"chart-{n}", namespace=f"team-{n % NAMESPACES}", spec=spec, status=status
    )


def watched(size):
    """Two in a hundred Applications and Kustomizations are stuck."""
    makers = [_application] * 3 + [_kustomization, _release]
    return (makers[n % 5](n) for n in range(size))


def troubled(estate, channels):
    """One object in ten fails, three for each reason. Neighbours pick different Slack channels."""
    for n, one in enumerate(estate):
        number = n // 10
        if n % 10 == 3:
            incident = number // INCIDENT_SIZE
            ready = objects.condition("Ready", "False", f"Fault{incident}", objects.NOW - DAY)
            change = {"conditions": [ready], "history": None}
            name = f"incident-{incident}-{number}"
            one = objects.merged(one, {"metadata": {"name": name}, "status": change})
        annotations = {"drift-reporter/slack-channel": f"team-{number % channels}"}
        yield objects.merged(one, {"metadata": {"annotations": annotations}})


def failing_since(estate, seconds):
    """Every other object fails, in incidents of three whose onsets are spread over that time."""
    estate = list(estate)
    incidents = len(estate) // 2 // INCIDENT_SIZE + 1
    for n, one in enumerate(estate):
        incident = n // 2 // INCIDENT_SIZE
        onset = objects.NOW - DAY - seconds * incident // incidents
        ready = objects.condition("Ready", "False", "BuildFailed", onset)
        layer = _kustomization(n) | {"status": {"conditions": [ready]}}
        yield one if n % 2 else layer


def paused(estate):
    skip = {"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}
    suspend = {"spec": {"suspend": True}}
    return (
        objects.merged(one, skip if one["kind"] == "Application" else suspend) for one in estate
    )


def sources():
    status = {"observedGeneration": 1}
    return [objects.source(namespace=f"team-{n}", status=status) for n in range(NAMESPACES)]
