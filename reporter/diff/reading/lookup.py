"""Where live objects come from: the cluster, or files exported from it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from reporter.cluster.api import CONNECTIONS
from reporter.diff.field_types.shape import Shapes
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Cluster, Refused


class Lookup:
    def __init__(
        self, cluster: Cluster, exported: list[Object] | None, manifests: list[Object]
    ) -> None:
        """With `exported`, the cluster is never contacted."""
        self.cluster = cluster if exported is None else None
        self.exported = {Ref.of(found).identity: found for found in exported or []}
        self._namespaces: dict[tuple[str, str, str], list[str]] = {}
        for group, kind, namespace, name in self.exported:
            self._namespaces.setdefault((group, kind, name), []).append(namespace)
        fetch: Callable[[str], Object | None] = cluster.openapi if self.cluster else lambda _: None
        self.shapes = Shapes(fetch, manifests + (exported or []))

    def locate(self, ref: Ref, namespace: str) -> Ref:
        """Settle the namespace as an apply would. `namespace` is for manifests without one."""
        namespaced = self.cluster.namespaced(ref) if self.cluster else None
        if namespaced is None:
            namespaced = self.shapes.namespaced(ref)
        seen_in = self._namespaces.get((ref.group, ref.kind, ref.name), [])
        if namespaced is False or (namespaced is None and seen_in == [""]):
            return replace(ref, namespace="")
        if ref.namespace or namespace:
            return replace(ref, namespace=ref.namespace or namespace)
        if self.cluster:
            return replace(ref, namespace=self.cluster.target.namespace)
        if len(seen_in) > 1 and "default" not in seen_in:
            raise Refused(f"is exported from {len(seen_in)} namespaces; choose one with -n")
        return replace(ref, namespace=seen_in[0] if len(seen_in) == 1 else "default")

    def find(self, wanted: Ref) -> list[Object]:
        """The objects of a kind. An empty namespace or name stands for any."""
        if self.cluster is None:
            return list(filter(wanted.selects, self.exported.values()))
        if wanted.namespace and wanted.name:
            return list(filter(None, [self.cluster.get(wanted)]))
        named = {"fieldSelector": f"metadata.name={wanted.name}"} if wanted.name else {}
        return list(self.cluster.each(replace(wanted, name=""), **named))

    def get_all(self, refs: list[Ref]) -> list[Object | Refused | None]:
        if self.cluster is None:
            return [self._exported(ref) for ref in refs]
        cluster = self.cluster

        def get(ref: Ref) -> Object | Refused | None:
            try:
                return cluster.get(ref)
            except Refused as error:
                return error

        # The first request alone sets up the connection that the threads then share.
        first = [get(ref) for ref in refs[:1]]
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return first + list(pool.map(get, refs[1:]))

    def _exported(self, ref: Ref) -> Object | None:
        without_namespace = replace(ref, namespace="").identity
        return self.exported.get(ref.identity) or self.exported.get(without_namespace)
