"""Names the cause of a failure from a controller's messages, and gives back none of their text."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from reporter.rules.explaining.diagnosis_patterns import DEGRADED_RESOURCE, FAILED_HOOK, PATTERNS

DIAGNOSES = (
    # Fetching
    "SourceAuth",
    "SourceUnreachable",
    "UntrustedCertificate",
    "UnknownHostKey",
    "RateLimited",
    "RepositoryNotFound",
    "RevisionNotFound",
    "PathNotFound",
    "ChartNotFound",
    "VerificationFailed",
    "RepoServerUnreachable",
    "SourceControllerUnreachable",
    # Rendering
    "RenderFailed",
    "PluginFailed",
    "EmptyRender",
    "InvalidValues",
    "MissingVariable",
    "MissingReference",
    "DecryptionFailed",
    # Applying
    "ProjectDenied",
    "ProjectNotFound",
    "ClusterUnreachable",
    "ClusterAuth",
    "ClusterNotFound",
    "InvalidManifest",
    "ImmutableField",
    "UnknownKind",
    "MissingNamespace",
    "Forbidden",
    "PolicyDenied",
    "WebhookUnreachable",
    "QuotaExceeded",
    "TooLarge",
    "OwnedElsewhere",
    "ReleaseLocked",
    "HookFailed",
    "WorkloadNotReady",
)

SHARED_FAULTS: dict[str, str] = {
    "ClusterUnreachable": "destination",
    "ClusterAuth": "destination",
    "ClusterNotFound": "destination",
    "SourceUnreachable": "repository",
    "SourceAuth": "repository",
    "UntrustedCertificate": "repository",
    "UnknownHostKey": "repository",
    "RateLimited": "repository",
    "RepoServerUnreachable": "controller",
    "SourceControllerUnreachable": "controller",
}
"""What is at fault, for each diagnosis that can hit many objects at once."""

MAX_MESSAGES = 16
# An immutable Job's whole pod template is quoted before the words that tell.
MAX_CHARS = 16_384
MAX_LINKS = 24

_FIRST_STAGE = {"Argo CD": "argo", "Flux": "flux"}


def diagnose(reconciler: str, messages: Iterable[str]) -> str | None:
    """The diagnosis of the first message that has one. Pass the most telling first."""
    stage = _FIRST_STAGE.get(reconciler)
    if stage is None:
        return None
    for message in islice(filter(None, messages), MAX_MESSAGES):
        if diagnosis := _read(message[:MAX_CHARS], stage):
            return diagnosis
    return None


def sync_result_message(
    *, status: str | None, hook_type: str | None, hook_phase: str | None, message: str | None
) -> str:
    """What to diagnose for one of an Application's `syncResult.resources`. Empty if it is fine.

    Only a failed apply has Argo CD's wording. A hook or workload that was applied, and then failed,
    has whatever its container wrote, so there the fields must tell.
    """
    if status == "SyncFailed":
        return message or ""
    # Terminating a sync marks the hooks that it cut short as failed.
    if hook_phase != "Failed" or message == "Terminated":
        return ""
    if hook_type:
        return FAILED_HOOK
    return DEGRADED_RESOURCE if status == "Synced" else ""


def _read(text: str, stage: str) -> str | None:
    for _ in range(MAX_LINKS):
        for pattern, outcome in _compiled(stage):
            if link := pattern.match(text):
                if outcome not in PATTERNS:
                    return outcome
                text, stage = text[link.end() :].lstrip(), outcome
                break
        else:
            return None
    return None


@cache
def _compiled(stage: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern, re.DOTALL), outcome) for pattern, outcome, _ in PATTERNS[stage]]
