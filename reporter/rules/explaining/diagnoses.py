"""Names the cause of a failure from a controller's messages, and gives back none of their text."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from reporter.rules.explaining.diagnosis_patterns import FALLBACKS, PATTERNS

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
    for message in islice(filter(None, messages), MAX_MESSAGES):
        if diagnosis := _read(message[:MAX_CHARS], _FIRST_STAGE[reconciler]):
            return diagnosis
    return None


def _read(text: str, stage: str) -> str | None:
    fallback = None
    for _ in range(MAX_LINKS):
        fallback = FALLBACKS.get(stage, fallback)
        links = ((to, link.end()) for to, one in _compiled(stage) if (link := one.match(text)))
        outcome, end = next(links, (None, 0))
        if outcome is None or outcome not in PATTERNS:
            return outcome or fallback
        stage, text = outcome, text[end:].lstrip()
    return fallback


@cache
def _compiled(stage: str) -> list[tuple[str | None, re.Pattern[str]]]:
    return [(row[0], re.compile("|".join(row[1:]), re.DOTALL)) for row in PATTERNS[stage]]
