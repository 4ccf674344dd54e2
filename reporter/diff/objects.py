"""Kubernetes objects from files, and what identifies one."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from reporter.diff.paths import Object, mapping_at, text_at
from reporter.documents.manifests import Manifests
from reporter.documents.text import expand, read_text
from reporter.documents.yaml_reader import AliasBudget

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
HOOK = "argocd.argoproj.io/hook"


@dataclass(frozen=True)
class Ref:
    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, manifest: Object) -> "Ref":
        return cls(
            manifest["apiVersion"],
            manifest["kind"],
            text_at(manifest, "metadata", "namespace"),
            text_at(manifest, "metadata", "name") or text_at(manifest, "metadata", "generateName"),
        )

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """The same object has this in every API version."""
        return self.group, self.kind, self.namespace, self.name

    @property
    def is_secret(self) -> bool:
        # Any group and any case: a typing mistake must not unmask it.
        return self.kind.lower() == "secret"

    def selects(self, manifest: Object) -> bool:
        """Here an empty namespace or name stands for any."""
        other = Ref.of(manifest)
        return (
            (self.group, self.kind) == (other.group, other.kind)
            and self.namespace in ("", other.namespace)
            and self.name in ("", other.name)
        )

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"


def annotation(manifest: Object, name: str) -> str:
    return text_at(manifest, "metadata", "annotations", name)


def options_in(manifest: Object, sort: str) -> set[str]:
    """The entries of an argocd.argoproj.io/sync-options or compare-options annotation."""
    text = annotation(manifest, f"argocd.argoproj.io/{sort}-options")
    return {option.strip() for option in text.split(",")}


def last_applied(live: Object) -> Object | None:
    try:
        applied = json.loads(annotation(live, LAST_APPLIED))
    except (ValueError, RecursionError):
        return None
    return applied if isinstance(applied, dict) and applied else None


def is_hook(manifest: Object) -> bool:
    """Hooks run during a sync and are not kept, so they have nothing to drift from."""
    if argo_hook := annotation(manifest, HOOK):
        return argo_hook != "Skip"
    return annotation(manifest, "helm.sh/hook") not in ("", "crd-install")


def read_objects(paths: Iterable[str]) -> list[Object]:
    aliases, objects = AliasBudget(), []
    for text in map(read_text, expand(paths)):
        for number, manifest in enumerate(Manifests(text, like_kubectl=True, aliases=aliases), 1):
            if fault := _fault(manifest):
                raise text.error(None, f"object {number} {fault}")
            objects.append(manifest)
    return objects


def _fault(manifest: Object) -> str | None:
    if text_at(manifest, "apiVersion").startswith("kustomize.config.k8s.io/"):
        return "is a kustomization; render it first: kustomize build DIR | drift-reporter diff -"
    for field in ("apiVersion", "kind"):
        if not text_at(manifest, field):
            return f"has no {field}; give only rendered Kubernetes manifests"
    metadata = mapping_at(manifest, "metadata")
    for field in ("name", "namespace"):
        if not isinstance(metadata.get(field), str | None):
            return f"has a metadata.{field} that is not text; quote it"
    for field in ("labels", "annotations"):
        if not isinstance(metadata.get(field), dict | None):
            return f"has a metadata.{field} that is not a mapping"
    if not metadata.get("name") and not (metadata.get("generateName") and is_hook(manifest)):
        return "has no metadata.name"
    return None
