"""Small Argo CD and Flux objects that the upstream CRDs accept. Free text holds CANARY."""

from reporter.rules.times import DAY, HOUR, format_time

NOW = 1_780_315_200  # 2026-06-01T12:00:00Z, a Monday.
OLD = "77ab03f19c5e42d8b6a0e7f3241d95c8be60a4d7"
NEW = "4c1d9e2f6b0a47d3958e21c7aa40f3b6d8e5c912"
REPO = "https://bot:CANARY-password@git.example.com/CANARY-repo.git"


def merged(base, change):
    """As a JSON merge patch: None removes."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    both = base | {key: merged(base.get(key), value) for key, value in change.items()}
    return {key: value for key, value in both.items() if value is not None}


def picking(channel):
    return {"annotations": {"drift-reporter/slack-channel": channel}}


def _object(api_version, kind, name, namespace, spec, status, change):
    metadata = {"name": name, "namespace": namespace, "annotations": {"note": "CANARY-note"}}
    base = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
    return merged(base | {"status": status}, change)


def app(name, sync="Synced", *, namespace="argocd", phase="Succeeded", at=NOW, heals=0, **change):
    operation = {
        "phase": phase,
        "message": "CANARY-operation",
        "startedAt": format_time(at - 10),
        "finishedAt": format_time(at),
        "operation": {"sync": {"revision": NEW, "autoHealAttemptsCount": heals}},
        "syncResult": {"revision": "CANARY-result"},
    }
    spec = {
        "project": "default",
        "source": {"repoURL": REPO, "path": "CANARY-path", "targetRevision": "CANARY-branch"},
        "destination": {"name": "https://CANARY-cluster", "namespace": "CANARY-namespace"},
        "syncPolicy": {"automated": {"selfHeal": True}},
    }
    status = {
        "sync": {"status": sync, "revision": NEW},
        "operationState": operation,
        "resources": [{"kind": "Secret", "name": "CANARY-resource"}],
    }
    return _object("argoproj.io/v1alpha1", "Application", name, namespace, spec, status, change)


def blocked_app(name, **change):
    change = {"at": NOW - HOUR} | change
    return merged(app(name, "OutOfSync", **change), {"spec": {"syncPolicy": {"automated": None}}})


def condition(type, status, reason="Succeeded", at=NOW, **more):
    return {
        "type": type,
        "status": status,
        "reason": reason,
        "lastTransitionTime": format_time(at),
        "message": "CANARY-message",
    } | more


def attempt(status, at):
    return {
        "digest": "sha256:" + "0" * 64,
        "firstReconciled": format_time(at),
        "lastReconciled": format_time(at),
        "lastReconciledDuration": "2s",
        "lastReconciledStatus": status,
        "totalReconciliations": 1,
    }


def kustomization(
    name, ready="True", reason="Succeeded", *, namespace="flux", at=NOW, source="repo", **change
):
    spec = {
        "interval": "10m",
        "prune": True,
        "path": "./CANARY-path",
        "sourceRef": {"kind": "GitRepository", "name": source},
    }
    status = {
        "lastAppliedRevision": f"CANARY-branch@sha1:{OLD}",
        "lastAttemptedRevision": f"CANARY-branch@sha1:{OLD}",
        "conditions": [condition("Ready", ready, reason, at)],
    }
    api_version = "kustomize.toolkit.fluxcd.io/v1"
    return _object(api_version, "Kustomization", name, namespace, spec, status, change)


def suspended(name, **change):
    return merged(kustomization(name, **change), {"spec": {"suspend": True}})


def failing(name, **change):
    return kustomization(name, "False", "BuildFailed", **{"at": NOW - DAY} | change)


def stalled(name, **change):
    """Blocked by a failure, where `suspended` is blocked by a pause."""
    conditions = [condition("Stalled", "True", "AccessDenied", NOW - DAY)]
    return merged(kustomization(name, **change), {"status": {"conditions": conditions}})


def waiting(name, *on, **change):
    dependant = kustomization(name, "False", "DependencyNotReady", **{"at": NOW - DAY} | change)
    return merged(dependant, {"spec": {"dependsOn": [{"name": other} for other in on]}})


def release(name, *conditions, namespace="flux", **change):
    source = {"kind": "HelmRepository", "name": "charts"}
    spec = {
        "interval": "10m",
        "chart": {"spec": {"chart": "CANARY-chart", "sourceRef": source}},
        "values": {"password": "CANARY-value"},
    }
    status = {"conditions": list(conditions) or [condition("Ready", "True")]}
    return _object(
        "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, namespace, spec, status, change
    )


def source(name="repo", *, kind="GitRepository", namespace="flux", failing_since=None, **change):
    artifact = {
        "revision": f"CANARY-branch@sha1:{OLD}",
        "digest": "sha256:" + "0" * 64,
        "lastUpdateTime": format_time(NOW - DAY),
        "path": "CANARY-artifact",
        "url": "http://CANARY-artifact",
    }
    conditions = [condition("Ready", "True")]
    if failing_since:
        conditions = [
            condition("Ready", "False", "GitOperationFailed"),
            condition("FetchFailed", "True", "GitOperationFailed", failing_since),
        ]
    spec, status = {"interval": "1m", "url": REPO}, {"artifact": artifact, "conditions": conditions}
    return _object("source.toolkit.fluxcd.io/v1", kind, name, namespace, spec, status, change)


def project(*windows, name="default"):
    spec = {"sourceRepos": [REPO], "syncWindows": list(windows)}
    return _object("argoproj.io/v1alpha1", "AppProject", name, "argocd", spec, None, {})
