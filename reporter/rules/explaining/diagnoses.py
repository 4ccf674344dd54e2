"""Names the cause of a failure from a controller's messages, and gives back none of their text."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from reporter.rules.explaining.diagnosis_patterns import (
    DEGRADED_RESOURCE,
    FAILED_HOOK,
    FALLBACKS,
    PATTERNS,
)

_OUTCOMES = {row[0] for rows in PATTERNS.values() for row in rows if row[0]}
DIAGNOSES = tuple(sorted({*_OUTCOMES, *FALLBACKS.values()} - PATTERNS.keys()))

SHARED_FAULTS: dict[str, str] = {
    "ClusterUnreachable": "destination",
    "ClusterAuth": "destination",
    "ClusterNotFound": "destination",
    "SourceUnreachable": "repository",
    "SourceAuth": "repository",
    "UntrustedCertificate": "repository",
    "UnknownHostKey": "repository",
    "RateLimited": "repository",
    "RepoServerUnreachable": "repo-server",
    "RenderTimeout": "repo-server",
    "CacheUnavailable": "cache",
    "SourceControllerUnreachable": "source-controller",
    "WebhookUnreachable": "webhook",
}
"""What is at fault, for each diagnosis that can hit many objects at once."""

MAX_MESSAGES = 16
# An immutable Job's whole pod template is quoted before the words that tell.
MAX_CHARS = 16_384
MAX_LINKS = 32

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
    fallback = None
    for _ in range(MAX_LINKS):
        fallback = FALLBACKS.get(stage, fallback)
        outcome, text = _next_link(text, stage)
        if outcome is None or outcome not in PATTERNS:
            return outcome or fallback
        stage = outcome
    return fallback


def _next_link(text: str, stage: str) -> tuple[str | None, str]:
    """Where the start of the text leads, and the rest of it."""
    for outcome, pattern in _compiled(stage):
        if link := pattern.match(text):
            return outcome, text[link.end() :].lstrip()
    return None, text


@cache
def _compiled(stage: str) -> list[tuple[str | None, re.Pattern[str]]]:
    return [(row[0], re.compile("|".join(row[1:]), re.DOTALL)) for row in PATTERNS[stage]]
