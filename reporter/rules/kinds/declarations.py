"""How a config describes a kind. A check raises ValueError with the fix."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Predicate

_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
_DOMAIN = rf"(?=.{{1,253}}$){_LABEL}(\.{_LABEL})*"
_NAME = r"[A-Za-z0-9][-A-Za-z0-9_.]{0,62}"
_PATH = r"\w[-\w]*(\.\w[-\w]*){0,7}"
_PLACEHOLDER = r"\{(name|namespace|path|in_namespace)\}"


def shaped(pattern: str, fix: str) -> Predicate:
    def holds(text: str) -> bool:
        if not (text.isprintable() and re.fullmatch(pattern, text, re.ASCII)):
            raise ValueError(fix)
        return True

    return Predicate(holds)


_group = shaped(_DOMAIN, "write the API group without a version, such as example.com")
_kind = shaped(r"[A-Z][A-Za-z0-9]{0,62}", "write the kind as a manifest does, such as Widget")
_plural = shaped(_LABEL, "write the name that `kubectl api-resources` gives, such as widgets")
_condition = shaped(
    rf"({_DOMAIN}/)?{_NAME}(=True|=False)?", "write a condition's type, as Ready or Failed=False"
)
_pause = shaped(
    rf"(?!(status|metadata)\.){_PATH}|{_DOMAIN}/{_NAME}(={_NAME})?",
    "write a boolean in spec, as spec.suspend, or an annotation, as example.com/paused "
    "or example.com/reconcile=disabled",
)
_revision = shaped(
    rf"(?!(spec|metadata|(status\.)?conditions)(\.|$)){_PATH}",
    "write the path of a commit or a digest in status, such as status.lastAppliedRevision",
)
_command = shaped(
    rf"(?=.{{1,200}}$)(?!.*://)([^{{}}]|{_PLACEHOLDER})+",
    "write one line of up to 200 characters with no URL, and with no braces but "
    "{name}, {namespace}, {path} and {in_namespace}",
)


@dataclass(frozen=True)
class Declaration:
    group: Annotated[str, _group]
    kind: Annotated[str, _kind]
    ready: tuple[Annotated[str, _condition], ...] = ("Ready",)
    stalled: tuple[Annotated[str, _condition], ...] = ("Stalled",)
    paused: tuple[Annotated[str, _pause], ...] = ()
    revision: Annotated[str, _revision] | None = None
    command: Annotated[str, _command] | None = None
    plural: Annotated[str, _plural] | None = None
    scope: Literal["Namespaced", "Cluster"] | None = None
    """These two are for the chart, which cannot run discovery. Discovery outranks them."""

    def __post_init__(self) -> None:
        if not self.ready:
            raise ValueError("`ready` is empty; name a condition that shows it has converged")
