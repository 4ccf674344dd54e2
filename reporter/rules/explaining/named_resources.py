"""The resources that a Flux message names, taken only from where the controller puts them."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from reporter.rules.explaining.diagnosis_patterns import HELM_ACTION, HELM_HOOK, WAIT
from reporter.rules.findings import Resource
from reporter.rules.reading.redact import MAX_NAME_CHARS

# A condition's message is at most this long.
MAX_CHARS = 32_768

# Patterns stay strings, which `re` compiles and caches on first use.
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
# The API server takes nearly any text as an RBAC name. This is the form that real ones have.
_RBAC_NAME = rf"{_SUBDOMAIN}(?:::?{_SUBDOMAIN})*"
_RBAC_KINDS = ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")

_KIND = r"(?P<kind>\w+)"
_NAME = r'(?P<name>[^\s/"]+)'
_NAMESPACE = r'(?P<namespace>[^\s/"]*)'
_ID = rf"{_KIND}/(?:{_NAMESPACE}/)?{_NAME}"

_FRAMING = (
    rf"(?:{HELM_ACTION} (?:{HELM_HOOK} )?(?:warning: Hook \S+ \S+ failed: )?"
    r"(?:[uU]nable to continue with (?:install|update): |failed to create resource: "
    r"|unable to build kubernetes objects from (?:\w+ )?release manifest: \[?)?"
    r"|health check failed after \S+: )?"
)

# What follows each of these is the API server's reply, which can quote anything. So where several
# failures are joined, only the first is read.
_SINGLE = (
    # fluxcd/pkg: ssa
    rf"{_ID} (?:dry-run failed[ :,]|(?:apply failed|not found|namespace not specified):)",
    rf"{_ID} (?:immutable field detected,|termination timeout:)",
    rf"delete failed, errors: {_ID} delete failed:",
    # kustomize-controller
    rf"{_ID} is SOPS encrypted,",
    # Helm: pkg/kube and pkg/action
    r"(?:server-side apply failed for|conflict occurred while applying) object "
    rf"{_NAMESPACE}/{_NAME} \S+ Kind={_KIND}:",
    rf'cannot patch "{_NAME}" with kind {_KIND}:',
    rf'{_KIND} "{_NAME}" in namespace "{_NAMESPACE}" exists and cannot be imported',
    rf'resource mapping not found for name: "{_NAME}" namespace: "{_NAMESPACE}" from "": '
    rf'no matches for kind "{_KIND}"',
    rf'{_KIND}(?:\.[a-z0-9.-]+)? "{_NAME}" is invalid:',
    rf"resource {_ID} not ready\. status:",
    rf"resource not ready, name: {_NAME}, kind: {_KIND}, status:",
)

# An opening, and an entry. Entries follow one another until one carries free text.
_LISTS = (
    (WAIT, rf"(?:, )?(?:{_ID} status: '\w+'|can't determine status for [^\s,\]]+)"),
    (
        r"Cluster state of release \S+ has drifted from the desired state:",
        rf"\n(?:{_ID} (?:removed|changed \([\w ,]+\))|\S+ (?:excluded|unchanged))",
    ),
)


def named_resources(message: str) -> list[Resource]:
    """What the message says has failed or drifted, in its order, each once."""
    text = re.sub(rf"\A{_FRAMING}", "", message[:MAX_CHARS])
    parts = (found.groupdict("") for found in _entries(text))
    return printable(Resource(one["kind"], one.get("namespace", ""), one["name"]) for one in parts)


def printable(resources: Iterable[Resource]) -> list[Resource]:
    """Each once, if all three parts are Kubernetes names and so cannot be a URL or free text."""
    return [
        one
        for one in dict.fromkeys(resources)
        if _fits(r"[A-Z][A-Za-z0-9]*", one.kind, 63)
        and (not one.namespace or is_namespace(one.namespace))
        and _fits(_RBAC_NAME if one.kind in _RBAC_KINDS else _SUBDOMAIN, one.name, MAX_NAME_CHARS)
    ]


def is_namespace(text: str) -> bool:
    return _fits(_LABEL, text, 63)


def _fits(pattern: str, text: str, limit: int) -> bool:
    return len(text) <= limit and re.fullmatch(pattern, text) is not None


def _entries(text: str) -> Iterator[re.Match[str]]:
    yield from islice(filter(None, (re.match(one, text) for one in _SINGLE)), 1)
    for opening, entry in _LISTS:
        last = re.match(opening, text)
        while last and (last := re.compile(entry).match(text, last.end())):
            yield last
