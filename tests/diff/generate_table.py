"""Rewrites the offline schema table from a cluster: `python -m tests.diff.generate_table`."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from reporter.cli.options import cluster_options
from reporter.diff.field_types.openapi import Entry, reduce_document
from reporter.diff.field_types.shape import TABLE_FILE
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


def build_table(cluster: Cluster) -> Object:
    kinds: Object = {}
    types: Object = {}
    routes = cluster.read("/openapi/v3")["paths"]
    for route in filter(re.compile(r"api/v1|apis/[^/]+/[^/]+").fullmatch, routes):
        reduced = reduce_document(cluster.read(f"/openapi/v3/{route}"))
        types |= reduced["types"]
        kinds |= {key: kind for key, kind in reduced["kinds"].items() if not kind.pop("custom")}
    kinds = {key: kind for key, kind in kinds.items() if key.split("/")[-1] not in NOT_IN_MANIFESTS}
    for kind in kinds.values():
        types[kind["type"]]["fields"].pop("status", None)
    needed: Object = {}
    waiting = [kind["type"] for kind in kinds.values()]
    while waiting:
        name = waiting.pop()
        if name in types and name not in needed:
            needed[name] = types[name]
            waiting += _mentioned(types[name])
    version = cluster.read("/version") or {}
    return {"kubernetes": f"{version['major']}.{version['minor']}", "kinds": kinds, "types": needed}


def _mentioned(entry: Entry) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
        return
    for part in (entry["type"], entry.get("item", "any"), *entry.get("fields", {}).values()):
        yield from _mentioned(part)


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
    click.echo(f"{output}: {len(table['kinds'])} kinds of Kubernetes {table['kubernetes']}")


if __name__ == "__main__":
    try:
        main()
    except ReporterError as error:
        sys.exit(f"error: {error}")
