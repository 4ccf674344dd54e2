"""Dumps and manifests in place of a cluster."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import msgspec

from reporter.cluster.exports import is_foreign, looks_cut
from reporter.cluster.source import Installed, Items, Listing, stand_in_if_cut
from reporter.documents.manifests import Manifests
from reporter.documents.nesting import NestingError
from reporter.documents.text import Text, expand, read_text
from reporter.documents.yaml_reader import AliasBudget
from reporter.errors import UsageError
from reporter.logs import log
from reporter.rules.findings import Absence, Key
from reporter.rules.kinds import KINDS, GroupKind, Kind, Kinds
from reporter.rules.reading.allowed import as_text
from reporter.rules.reading.redact import safe_name
from reporter.rules.selectors import parse_selector
from reporter.transport.deadline import Deadline

T = TypeVar("T")

_VERSION = re.compile(r"v[0-9]{1,3}((alpha|beta)[0-9]{1,3})?")
# A file can hold anything, and what is present may be printed.
_GROUP_KIND = re.compile(r"[A-Za-z0-9]{1,63}\.[-a-z0-9.]{1,253}")
# Argo CD's API and CLI print no kind. These fields of the spec tell it.
_ARGO_SPECS = {
    "Application": {"project", "destination"},
    "ApplicationSet": {"generators", "template"},
    "AppProject": {"sourceRepos"},
}


class _Copy(NamedTuple):
    json: bytes
    labels: dict[str, str]
    resource_version: int | None


class FileSource:
    is_live = False

    def __init__(
        self, texts: Iterable[Text], kinds: Kinds = KINDS, in_directories: Container[str] = ()
    ) -> None:
        """`in_directories` names the texts that were only found, and may be anything."""
        self.absence: Absence = "certain"
        self.holds_manifests = False
        """Whether there is any Kubernetes object or list at all, as against an error message."""
        self.doubts: list[str] = []
        self.present: set[GroupKind] = set()
        self._names = {kind.group_kind: kind.name for kind in kinds.values()}
        self._versions: dict[str, str] = {}
        self._objects: dict[Key, _Copy] = {}
        aliases = AliasBudget()
        groups = {kind.group for kind in kinds.values()}
        for text in texts:
            if text.name in in_directories and is_foreign(text, groups):
                self._load_foreign(text, Manifests(text, aliases=aliases))
                continue
            spent = aliases.spent
            try:
                self._load(text, Manifests(text, aliases=aliases))
            except NestingError:
                aliases.spent = spent
                self._load(text, Manifests(text, aliases=aliases, cut_deep=True))
        if self.doubts or not self._versions:
            self.absence = "meaningless"

    @classmethod
    def from_paths(cls, paths: Sequence[str], kinds: Kinds = KINDS) -> "FileSource":
        files = list(expand(dict.fromkeys(paths)))
        found = set(files) - set(paths)
        # A file that was only found must get far enough to be skipped, whatever its encoding.
        texts = (read_text(one, errors="replace" if one in found else "strict") for one in files)
        return cls(texts, kinds, in_directories=found)

    def _load_foreign(self, text: Text, manifests: Manifests) -> None:
        """It is no export, so it casts no doubt on what the exports lack."""
        try:
            values = list(manifests)
        except UsageError as error:
            log.warning("skipped, since it is no export: %s", error)
            return
        for value in values:
            self._take(text, value)

    def _load(self, text: Text, manifests: Manifests) -> None:
        last: dict[str, Any] = {}
        is_ours, unidentified = False, 0
        for last in manifests:
            is_ours = self._take(text, last)
            if not is_ours and "metadata" in last:
                kind, known = str(last.get("kind")), [one.kind for one in self._names]
                is_misspelt = kind not in known and kind.lower() in map(str.lower, known)
                unidentified += is_misspelt or not (last.get("kind") and last.get("apiVersion"))
        for api_version, kind in manifests.typed_lists:
            self._note_kind(api_version, kind)
        self.holds_manifests |= manifests.ends_in_list and not last
        if unidentified:
            log.warning(
                "%s: %d object(s) lack a proper kind and apiVersion, and are skipped",
                text.name,
                unidentified,
            )
            self.doubts.append(f"{text.name} holds objects that cannot be identified")
        elif not manifests.ends_in_list:
            self.absence = "unconfirmed"
            if looks_cut(text, last, is_ours=is_ours):
                self.doubts.append(f"{text.name} is empty or looks cut short")

    def _take(self, text: Text, value: dict[str, Any]) -> bool:
        """Keeps it if it is of a kind that we judge, and says whether it is."""
        if not (value.get("kind") or value.get("apiVersion")) and "metadata" in value:
            for kind, fields in _ARGO_SPECS.items():
                if fields <= _mapping(value.get("spec")).keys():
                    value |= {"apiVersion": "argoproj.io/v1alpha1", "kind": kind}
        self.holds_manifests |= value.get("kind", "Status") != "Status"
        if name := self._note_kind(value.get("apiVersion"), value.get("kind")):
            self._add(text, name, value)
        return bool(name)

    def _note_kind(self, api_version: object, kind: object) -> str | None:
        """Our name for it, if any. Other projects have an Application and a Kustomization too."""
        group, _, version = str(api_version).partition("/")
        found = GroupKind(group, str(kind))
        if found not in self.present and _GROUP_KIND.fullmatch(str(found)):
            self.present.add(found)
        if name := self._names.get(found):
            shown = f"{group}/{version}" if _VERSION.fullmatch(version) else group
            self._versions.setdefault(name, shown)
        return name

    def _add(self, text: Text, kind: str, value: dict[str, Any]) -> None:
        metadata = _mapping(value.get("metadata"))
        metadata.pop("managedFields", None)
        parts = (safe_name(_word(metadata.get(field))) for field in ("namespace", "name"))
        key = Key(kind, *parts)
        version = str(metadata.get("resourceVersion"))
        copy = _Copy(
            msgspec.json.encode(value, order="sorted"),
            {name: _word(label) for name, label in _mapping(metadata.get("labels")).items()},
            int(version) if version.isdecimal() and len(version) < 20 else None,
        )
        earlier = self._objects.get(key, copy)
        if earlier.resource_version is not None and copy.resource_version is not None:
            copy = max(copy, earlier, key=lambda one: one.resource_version or 0)
        elif earlier.json != copy.json:
            log.warning("%s: %s appears twice and differs; the later copy counts", text.name, key)
        self._objects[key] = copy

    def discover(self, kinds: Sequence[Kind], deadline: Deadline) -> list[Installed]:
        # A dump does not say what is cluster-scoped, but such objects have no namespace.
        namespaced = {key.kind for key in self._objects if key.namespace}
        return [
            Installed(
                replace(kind, namespaced=kind.name in namespaced) if kind.is_extra else kind,
                self._versions[kind.name],
            )
            for kind in kinds
            if kind.name in self._versions
        ]

    def read(self, listing: Listing, reduce: Callable[[Items], T], deadline: Deadline) -> list[T]:
        selects = parse_selector(listing.selector)
        items = (
            stand_in_if_cut(copy.json)
            for key, copy in self._objects.items()
            if key.kind == listing.kind.name
            and listing.namespace in ("", key.namespace)
            and selects(copy.labels)
        )
        return [reduce(items)]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _word(value: object) -> str:
    return as_text(value) if isinstance(value, str | int | float) else ""
