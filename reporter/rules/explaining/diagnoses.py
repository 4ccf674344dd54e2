"""Names the cause of a failure from a controller's messages, and gives back none of their text."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from reporter.rules.explaining.diagnosis_patterns import FALLBACKS, PASSED_OVER, PATTERNS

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

FAULTS_OF_MANIFESTS = (
    *("RenderFailed", "EmptyRender", "InvalidValues", "MissingVariable", "PathNotFound"),
    *("DecryptionFailed", "InvalidManifest", "ImmutableField", "PolicyDenied", "TooLarge"),
)
"""The diagnoses that blame an object's own manifests. No retry will mend these."""

MAX_MESSAGES = 16
# An immutable Job's whole pod template is quoted before the words that tell.
MAX_CHARS = 16_384
MAX_LINKS = 48

_FIRST_STAGE = {"Argo CD": "argo", "Flux": "flux"}

_Link = tuple[str | None, int]
"""What a link leads to, and where it ends."""


def diagnose(reconciler: str, messages: Iterable[str]) -> str | None:
    """The diagnosis of the first message that has one. Pass the most telling first."""
    for message in islice(filter(None, messages), MAX_MESSAGES):
        if diagnosis := _read(message[:MAX_CHARS], _FIRST_STAGE[reconciler]):
            return diagnosis
    return None


def _read(text: str, stage: str) -> str | None:
    # Several stages can try one link. After skipping it, the first of them reads the next.
    fallback, first_to_try = None, stage
    for _ in range(MAX_LINKS):
        fallback = FALLBACKS.get(stage, fallback)
        link = _known_link(text, stage)
        if link is None and fallback is None:
            link = _skipped_link(text, first_to_try)
        outcome, end = link or (None, 0)
        if outcome is None or outcome not in PATTERNS:
            return outcome or fallback
        stage, text = outcome, text[end:].lstrip()
        if end:
            first_to_try = stage
    return fallback


def _known_link(text: str, stage: str) -> _Link | None:
    links = ((to, link.end()) for to, one in _compiled(stage) if (link := one.match(text)))
    return next(links, None)


def _skipped_link(text: str, stage: str) -> _Link | None:
    if stage in PASSED_OVER and (link := re.match(PASSED_OVER[stage], text)):
        return stage, link.end()
    return None


@cache
def _compiled(stage: str) -> list[tuple[str | None, re.Pattern[str]]]:
    return [(row[0], re.compile("|".join(row[1:]), re.DOTALL)) for row in PATTERNS[stage]]
