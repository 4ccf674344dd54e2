"""Where live objects and their schemas come from: the cluster, or files exported from it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from reporter.cluster.api import CONNECTIONS
from reporter.diff.field_types.schemas import built_in_kind, shape_of
from reporter.diff.field_types.shape import Shape
from reporter.diff.objects import Ref
from reporter.diff.paths import Object, text_at
from reporter.diff.reading.api_reader import Cluster, Refused


class Lookup:
    def __init__(self, source: Cluster | list[Object], manifests: list[Object]) -> None:
        """The manifests count only for the CRDs among them."""
        self.cluster = source if isinstance(source, Cluster) else None
        exported = source if isinstance(source, list) else []
        self._exported = {Ref.of(found).identity: found for found in exported}
        self._namespaces: dict[tuple[str, str, str], list[str]] = {}
        for group, kind, namespace, name in self._exported:
            self._namespaces.setdefault((group, kind, name), []).append(namespace)
        self._crds = {
            (text_at(crd, "spec", "group"), text_at(crd, "spec", "names", "kind")): crd
            for crd in manifests + exported
            if crd["kind"] == "CustomResourceDefinition"
        }

    def shape(self, ref: Ref, known_types: Mapping[tuple[str, str], Mapping[str, str]]) -> Shape:
        published = self.cluster.schemas(ref.api_version) if self.cluster else {}
        kind = ref.group, ref.kind
        return shape_of(ref, published, self._crds.get(kind, {}), known_types.get(kind, {}))

    def locate(self, ref: Ref, namespace: str) -> Ref:
        """Settle the namespace as an apply would. `namespace` is for manifests without one."""
        seen_in = self._namespaces.get((ref.group, ref.kind, ref.name), [])
        if kind := (self.cluster and self.cluster.resource(ref)) or built_in_kind(ref):
            is_namespaced = kind["namespaced"]
        elif crd := self._crds.get((ref.group, ref.kind)):
            is_namespaced = text_at(crd, "spec", "scope") != "Cluster"
        else:
            is_namespaced = seen_in != [""]
        if not is_namespaced:
            return replace(ref, namespace="")
        if ref.namespace or namespace:
            return replace(ref, namespace=ref.namespace or namespace)
        if self.cluster:
            return replace(ref, namespace=self.cluster.target.namespace)
        if len(seen_in) > 1 and "default" not in seen_in:
            raise Refused(f"is exported from {len(seen_in)} namespaces; choose one with -n")
        return replace(ref, namespace=seen_in[0] if len(seen_in) == 1 else "default")

    def get_all(self, refs: list[Ref]) -> list[Object | Refused | None]:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return list(pool.map(self._get, refs))

    def _get(self, ref: Ref) -> Object | Refused | None:
        if self.cluster is None:
            without_namespace = replace(ref, namespace="").identity
            return self._exported.get(ref.identity) or self._exported.get(without_namespace)
        try:
            return self.cluster.get(ref)
        except Refused as error:
            return error

    def find(self, wanted: Ref) -> list[Object]:
        """The objects of a kind. An empty namespace or name stands for any."""
        if self.cluster is None:
            return list(filter(wanted.selects, self._exported.values()))
        if wanted.namespace and wanted.name:
            return list(filter(None, [self.cluster.get(wanted)]))
        named = {"fieldSelector": f"metadata.name={wanted.name}"} if wanted.name else {}
        return list(self.cluster.each(replace(wanted, name=""), **named))
