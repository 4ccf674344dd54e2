"""Rewrites the offline schema table from a cluster: `python -m tests.diff.generate_table`."""

import json
import re
import sys
from pathlib import Path

import click

from reporter.cli.options import cluster_options
from reporter.diff.field_types.schemas import TABLE_FILE
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Cluster
from reporter.errors import ReporterError

# Only the control plane and drivers write these.
NOT_IN_MANIFESTS = {
    "CSINode",
    "CSIStorageCapacity",
    "ControllerRevision",
    "Event",
    "IPAddress",
    "ResourceSlice",
    "VolumeAttachment",
}
BUILT_IN = ("io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator.")
UNUSED_KEYWORDS = {
    "description",
    "enum",
    "required",
    "x-kubernetes-group-version-kind",
    "x-kubernetes-unions",
}


def build_table(cluster: Cluster) -> Object:
    kinds: Object = {}
    types: Object = {}
    routes = cluster.read("/openapi/v3")["paths"]
    for route in filter(re.compile(r"api/v1|apis/[^/]+/[^/]+").fullmatch, routes):
        api_version = route.partition("/")[2]
        for name, schema in cluster.schemas(api_version).items():
            types[name] = _trimmed(schema)
            ref = Ref(api_version, name.rpartition(".")[2], "", "")
            own = {"group": ref.group, "version": ref.version, "kind": ref.kind}
            is_own = own in schema.get("x-kubernetes-group-version-kind", [])
            resource = cluster.resource(ref) if is_own and name.startswith(BUILT_IN) else None
            if resource and "patch" in resource["verbs"] and ref.kind not in NOT_IN_MANIFESTS:
                versions = kinds.setdefault(ref.group, {}).setdefault(ref.kind, {})
                versions[ref.version] = {"type": name, "namespaced": resource["namespaced"]}
    waiting = [kind["type"] for _, _, kind in each_kind(kinds)]
    for name in waiting:
        types[name]["properties"].pop("status", None)
    needed: Object = {}
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed[name] = types[name]
            waiting += re.findall(r'"\$ref": "(.*?)"', json.dumps(types[name]))
    version = cluster.read("/version") or {}
    return {"kubernetes": f"{version['major']}.{version['minor']}", "kinds": kinds, "types": needed}


def each_kind(kinds: Object) -> list[tuple[str, str, Object]]:
    """The API version, name and entry of each kind in the table."""
    return [
        (f"{group}/{version}".lstrip("/"), name, entry)
        for group, names in kinds.items()
        for name, versions in names.items()
        for version, entry in versions.items()
    ]


def _trimmed(schema: Object) -> Object:
    kept = {key: value for key, value in schema.items() if key not in UNUSED_KEYWORDS}
    (wrapped,) = kept.pop("allOf", [{}])
    kept |= wrapped
    if "$ref" in kept:
        kept["$ref"] = kept["$ref"].rpartition("/")[2]
    for key in kept.keys() & {"items", "additionalProperties"}:
        kept[key] = _trimmed(kept[key])
    if "properties" in kept:
        kept["properties"] = {name: _trimmed(one) for name, one in kept["properties"].items()}
    return kept


def _one_line_each(section: Object) -> str:
    lines = (
        f'"{name}":{json.dumps(entry, separators=(",", ":"))}'
        for name, entry in sorted(section.items())
    )
    return "{\n" + ",\n".join(lines) + "\n}"


@click.command()
@cluster_options
@click.option("--output", type=click.Path(path_type=Path), default=TABLE_FILE, help="Table file.")
def main(kubeconfig: str | None, context: str | None, output: Path) -> None:
    """Write the built-in kinds' types, list keys and defaults, as this cluster publishes them."""
    with Cluster(kubeconfig, context) as cluster:
        table = build_table(cluster)
    output.write_text(
        f'{{"kubernetes":"{table["kubernetes"]}",\n'
        f'"kinds":{_one_line_each(table["kinds"])},\n'
        f'"types":{_one_line_each(table["types"])}}}\n'
    )
    click.echo(
        f"{output}: {len(each_kind(table['kinds']))} kinds of Kubernetes {table['kubernetes']}"
    )


if __name__ == "__main__":
    try:
        main()
    except ReporterError as error:
        sys.exit(f"error: {error}")
