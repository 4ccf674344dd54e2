"""Objects of the extra kinds, written from their projects' source. Every secret holds CANARY."""

import re

import yaml

from reporter.rules.times import DAY, format_time
from tests.support.objects import NEW, NOW, OLD, REPO, condition, merged
from tests.support.tools import ROOT

_EXAMPLES = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/kinds.md").read_text(), re.M | re.S)
DOCUMENTED = yaml.safe_load(_EXAMPLES[-1])["extra_kinds"]
BUILT_INS = ["ResourceSet", "FluxInstance", "ImageUpdateAutomation", "Terraform"]
ADD_ONS = ["ArtifactGenerator", "ImageRepository", "ImagePolicy", "ResourceSetInputProvider"]
ADD_ONS += BUILT_INS[:3]
PLAN = f"plan-CANARY-{NEW[:10]}"
DIGEST = "sha256:" + "ab12" * 16

_SECRET = {"CANARY-key": "CANARY-value"}
_SOURCE = {"interval": "1m", "sourceRef": {"kind": "GitRepository", "name": "CANARY-source"}}
_PATCHED = {"nonReadyResources": [{"modifiedStatus": [{"patch": "CANARY-patch"}]}]}
_FLEET_STATUS = {"commit": NEW, "summary": _PATCHED, "display": {"message": "CANARY-display"}}
_STAGE = {"stdout": "CANARY-out", "stderr": "CANARY-err", "error": "CANARY-error"}
# By kind: its API version, its plural, a spec and a status.
SHAPES = {
    "ArtifactGenerator": (
        "source.extensions.fluxcd.io/v1beta1",
        "artifactgenerators",
        {"sources": [{"alias": "CANARY"}], "artifacts": [{"copy": [{"from": "@CANARY/**"}]}]},
        {"observedSourcesDigest": DIGEST, "inventory": [{"filename": "CANARY-file"}]},
    ),
    "ImageRepository": (
        "image.toolkit.fluxcd.io/v1",
        "imagerepositories",
        {"image": "CANARY-image", "interval": "5m"},
        {"canonicalImageName": "CANARY-image", "lastScanResult": {"latestTags": ["CANARY-tag"]}},
    ),
    "ImagePolicy": (
        "image.toolkit.fluxcd.io/v1",
        "imagepolicies",
        {"imageRepositoryRef": {"name": "images"}, "policy": {"semver": {"range": "CANARY"}}},
        {"latestRef": {"name": "CANARY-image", "tag": "CANARY-tag"}},
    ),
    "ResourceSetInputProvider": (
        "fluxcd.controlplane.io/v1",
        "resourcesetinputproviders",
        {"type": "GitHubPullRequest", "url": REPO, "defaultValues": _SECRET},
        {"lastExportedRevision": DIGEST, "exportedInputs": [_SECRET]},
    ),
    "ResourceSet": (
        "fluxcd.controlplane.io/v1",
        "resourcesets",
        {key: [_SECRET] for key in ("inputs", "resources", "steps")}
        | {"resourcesTemplate": "CANARY-template"},
        {"lastAppliedRevision": DIGEST},
    ),
    "FluxInstance": (
        "fluxcd.controlplane.io/v1",
        "fluxinstances",
        {"sync": {"url": REPO}, "kustomize": {"patches": [{"patch": "CANARY-patch"}]}},
        {"lastAttemptedRevision": f"CANARY-version@{DIGEST}"},
    ),
    "ImageUpdateAutomation": (
        "image.toolkit.fluxcd.io/v1",
        "imageupdateautomations",
        _SOURCE
        | {"git": {"commit": {"author": {"email": "CANARY@a.b"}, "messageTemplate": "CANARY"}}},
        {
            "observedSourceRevision": f"CANARY-branch@sha1:{NEW}",
            "observedPolicies": {"CANARY-policy": {"name": "CANARY-image", "tag": "CANARY-tag"}},
        },
    ),
    "Terraform": (
        "infra.contrib.fluxcd.io/v1alpha2",
        "terraforms",
        _SOURCE
        | {
            "vars": [{"name": "CANARY-name", "value": "CANARY-value"}],
            "values": _SECRET,
            "backendConfig": {"customConfiguration": "CANARY-backend"},
            "cloud": {"organization": "CANARY", "workspaces": {"name": "a"}, "token": "CANARY"},
            "runnerPodTemplate": {"spec": {"env": [{"name": "A", "value": "CANARY-env"}]}},
            "webhooks": [{"stage": "post-planning", "url": REPO, "testExpression": "CANARY"}],
        },
        {
            "lastAppliedRevision": f"CANARY-branch@sha1:{OLD}",
            "lastAttemptedRevision": f"CANARY-branch@sha1:{NEW}",
        },
    ),
    "GitRepo": ("fleet.cattle.io/v1alpha1", "gitrepos", {"repo": REPO}, _FLEET_STATUS),
    "Bundle": (
        "fleet.cattle.io/v1alpha1",
        "bundles",
        {"resources": [{"content": "CANARY-manifest"}], "helm": {"values": _SECRET}},
        _FLEET_STATUS,
    ),
    "Bucket": (
        "s3.aws.upbound.io/v1beta1",
        "buckets",
        {"forProvider": _SECRET, "initProvider": _SECRET},
        {"atProvider": _SECRET},
    ),
    "App": (
        "kappctrl.k14s.io/v1alpha1",
        "apps",
        {"fetch": [{"git": {"url": REPO}}, {"inline": {"paths": _SECRET}}]},
        dict.fromkeys(("fetch", "template", "deploy"), _STAGE)
        | dict.fromkeys(("usefulErrorMessage", "friendlyDescription"), "CANARY-words"),
    ),
    "RootSync": (
        "configsync.gke.io/v1beta1",
        "rootsyncs",
        {"git": {"repo": REPO, "proxy": REPO}, "helm": {"values": _SECRET}},
        {
            "lastSyncedCommit": NEW,
            "source": {"gitStatus": {"repo": REPO}, "errors": [{"errorMessage": "CANARY"}]},
        },
    ),
    "Widget": ("example.com/v1", "widgets", _SECRET, _SECRET),
}


def extra(kind, name, *conditions, annotations=None, **change):
    """A Bucket is Crossplane's, and is cluster-scoped."""
    api_version, _, spec, status = SHAPES[kind]
    notes = {"crossplane.io/external-name": "CANARY-name"} | (annotations or {})
    metadata = {"name": name, "annotations": notes}
    metadata |= {} if kind == "Bucket" else {"namespace": "infra"}
    status = status | {"conditions": list(conditions)}
    base = {"apiVersion": api_version, "kind": kind, "metadata": metadata}
    return merged(base | {"spec": spec, "status": status}, change)


def old(type, status, reason="Succeeded", **more):
    return condition(type, status, reason, NOW - DAY, **more)


def undated(type, status):
    """As Fleet and Carvel write them."""
    return {"type": type, "status": status, "message": "CANARY-message"}


def planned(name, **spec):
    ready = condition("Ready", "Unknown", "TerraformPlannedWithChanges")
    return extra("Terraform", name, ready, spec=spec, status={"plan": {"pending": PLAN}})


def drifted(name):
    succeeded = {"lastSuccessfulReconcileAt": format_time(NOW - DAY)}
    return extra("Terraform", name, condition("Ready", "False", "DriftDetected"), status=succeeded)


def broken_bucket(name):
    return extra("Bucket", name, old("Ready", "True"), old("Synced", "False", "ReconcileError"))
