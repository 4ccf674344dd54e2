"""What each diagnosis and reason means, and what to do next. The table is advice.json.

Commands stand in backticks, with TYPE, NAMESPACE and NAME for the object. None ends a sentence,
since the full stop would be copied with it.
"""

import re
from functools import cache
from pathlib import Path

import msgspec

from reporter.rules.explaining.named_resources import printable
from reporter.rules.findings import Resource

GENERAL_STEP = "Read the object's conditions and events."
NO_RETRY = "never"

RETRIES = {
    "sync": "Then run `argocd app sync NAMESPACE/NAME` to apply Git.",
    "resync": "Then run `argocd app sync NAMESPACE/NAME` to sync again.",
    "terminate": "For a new commit, run `argocd app terminate-op NAMESPACE/NAME` and sync again.",
    "prune": "If leftovers can go, run `argocd app sync NAMESPACE/NAME --prune` to delete them.",
    "confirm": "If leftovers can go, run `argocd app confirm-deletion NAMESPACE/NAME` to say so.",
    "refresh": "Then run `argocd app get NAMESPACE/NAME --hard-refresh` to drop the cached error.",
    "resume": "Then run `flux resume TYPE NAME -n NAMESPACE` to continue.",
    "reconcile": "Then run `flux reconcile TYPE NAME -n NAMESPACE` to try again.",
    "source": "Then run `flux reconcile TYPE NAME -n NAMESPACE --with-source` to try again.",
    "reset": "Then run `flux reconcile helmrelease NAME -n NAMESPACE --reset` to try again.",
    "force": "Then run `flux reconcile helmrelease NAME -n NAMESPACE --force` to try again.",
    "respec": "Then push a commit or change the spec: nothing else resets the retries.",
}
"""How to make the controller try again."""

FLUX_TYPES = {
    "Kustomization": "kustomization",
    "HelmRelease": "helmrelease",
    "GitRepository": "source git",
    "OCIRepository": "source oci",
    "Bucket": "source bucket",
    "HelmRepository": "source helm",
    "HelmChart": "source chart",
    "ImageRepository": "image repository",
    "ImagePolicy": "image policy",
    "ImageUpdateAutomation": "image update",
}


class Advice(msgspec.Struct, frozen=True, array_like=True):
    phrase: str
    """In ordinary words. That of a reason follows the object's name, as in `failed to sync`."""
    meaning: str
    fix: str
    retry: str = ""
    """For a reason, a key of RETRIES, since the reason says where the controller stopped.
    For a diagnosis, NO_RETRY if trying again could do harm."""


_UNLISTED = Advice("is failing", "", GENERAL_STEP)


@cache
def advice() -> dict[str, Advice]:
    """By word. The file has them under the headings that docs/reasons.md gives them."""
    table = Path(__file__).with_name("advice.json").read_bytes()
    sections = msgspec.json.decode(table, type=dict[str, dict[str, Advice]])
    return {word: one for section in sections.values() for word, one in section.items()}


def phrase(word: str | None) -> str:
    return advice().get(word or "", _UNLISTED).phrase


def next_step(
    diagnosis: str | None, reason: str | None, kind: str = "", namespace: str = "", name: str = ""
) -> str:
    """What to fix, by the diagnosis or else the reason, then how to try again, by the reason."""
    by_reason = advice().get(reason or "", _UNLISTED)
    chosen = advice().get(diagnosis or "", by_reason)
    retry = "" if chosen.retry == NO_RETRY else RETRIES.get(by_reason.retry, "")
    sentences = [*re.split(r"(?<=\.) ", chosen.fix), retry]
    step = " ".join(one for one in sentences if one and _is_for(kind, one)) or GENERAL_STEP
    words = {"TYPE": FLUX_TYPES.get(kind, "TYPE")}
    # A file can hold any name. Only a valid one is neither a flag nor syntax to a shell.
    if namespace and printable([Resource(kind, namespace, name)]):
        words |= {"NAMESPACE": namespace, "NAME": name}
    return re.sub(r"[A-Z]+", lambda found: words.get(found[0], found[0]), step)


def _is_for(kind: str, sentence: str) -> bool:
    """Other kinds give the same reasons, and `argocd` and `flux` would not find them."""
    if "NAME" not in sentence:
        return True
    return kind in FLUX_TYPES if "`flux " in sentence else kind == "Application"
