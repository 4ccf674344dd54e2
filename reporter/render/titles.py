"""What broke, where and how much, in the few ordinary words that a phone shows."""

import re
from collections.abc import Sequence

from reporter.rules.explaining.advice import phrase
from reporter.rules.findings import INCIDENT, Description, Key
from reporter.rules.reading.showing import IN_CLUSTER

_NOUNS = {"Application": "app", "HelmRelease": "Helm release"}
_PLURAL_VERBS = {"is": "are", "has": "have"}


def count_in_words(keys: Sequence[Key]) -> str:
    """As in `400 apps`."""
    kinds = {key.kind.partition(".")[0] for key in keys}
    noun = next(_NOUNS.get(kind, kind) for kind in kinds) if len(kinds) == 1 else "object"
    if len(keys) == 1:
        return f"1 {noun}"
    return f"{len(keys)} {re.sub(r'(?<![aeiou])y$', 'ie', noun)}s"


def trouble_phrase(said: Description) -> str:
    """What follows an object's name, as in `failed to sync`."""
    return phrase(said.advice or said.reason)


def diagnosis_phrase(said: Description) -> str:
    return phrase(said.extras.diagnosis) if said.extras.diagnosis else ""


def title(
    key: Key, said: Description, members: Sequence[Key], *, stands_for_root: bool = False
) -> str:
    destination = said.extras.destination
    place = (
        f" in {destination.cluster}" if destination and destination.cluster != IN_CLUSTER else ""
    )
    if key.kind == INCIDENT:
        return _of_incident(said, members) + place
    if stands_for_root:
        return f"{key.path} is holding up {count_in_words(members) if members else 'others'}"
    cause = f" ({words})" if (words := diagnosis_phrase(said)) else ""
    held_up = f", holding up {count_in_words(members)}" if members else ""
    return f"{key.path} {trouble_phrase(said)}{place}{cause}{held_up}"


def _of_incident(said: Description, members: Sequence[Key]) -> str:
    # Once an incident is over, nothing says any more who its members were.
    subject = count_in_words(members) if members else "several objects"
    if cause := diagnosis_phrase(said):
        return f"{cause}, {subject} cannot deploy"
    words = trouble_phrase(said)
    if len(members) == 1:
        return f"{subject} {words.replace(' are ', ' is ')}"
    return f"{subject} " + re.sub(r"^(is|has)\b", lambda verb: _PLURAL_VERBS[verb[0]], words)


def blind_title(detail: str) -> str:
    """The first clause of its words says what cannot be seen, and the rest says why."""
    return re.split(r"[:.] ", detail)[0]
