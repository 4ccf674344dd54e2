"""Flags that `diff` and `audit` share."""

from collections.abc import Iterable
from dataclasses import dataclass

import click

from reporter.cli.options import cluster_options, combine, log_options, output_option
from reporter.diff import terminal
from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.comparing.subject import Options
from reporter.diff.objects import read_objects
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Cluster
from reporter.diff.reading.argocd_cm import Settings, read_settings, settings_beside
from reporter.diff.reading.ignore_rules import read_rules
from reporter.diff.reading.lookup import Lookup
from reporter.errors import UsageError
from reporter.logs import log

shared_options = combine(
    click.argument("manifests", nargs=-1),
    click.option(
        "--live",
        "--from-file",
        metavar="PATH",
        multiple=True,
        help="Read exported objects instead of a cluster. Repeatable.",
    ),
    click.option(
        "--ignore",
        metavar="FILE",
        multiple=True,
        help="A list of rules like spec.ignoreDifferences. Repeatable.",
    ),
    click.option(
        "--argocd-cm",
        metavar="[FILE|NAMESPACE/NAME]",
        is_flag=False,
        flag_value="argocd/argocd-cm",
        help="Argo CD's settings. With no value, argocd/argocd-cm in the cluster.",
    ),
    output_option("text", "json"),
    click.option(
        "--color",
        type=click.Choice(["auto", "always", "never"]),
        default="auto",
        help="Colour the text. Auto: on a terminal, unless NO_COLOR is set.",
    ),
    cluster_options,
    log_options,
)


@dataclass(frozen=True)
class SharedFlags:
    manifests: tuple[str, ...]
    live: tuple[str, ...]
    ignore: tuple[str, ...]
    argocd_cm: str | None
    output: str
    color: str
    kubeconfig: str | None
    context: str | None

    def check_stdin_is_read_once(self, *apps: str | None) -> None:
        if [*self.manifests, *self.live, *self.ignore, self.argocd_cm, *apps].count("-") > 1:
            raise UsageError("standard input (-) can be read only once")

    def cluster(self) -> Cluster:
        cluster = Cluster(self.kubeconfig, self.context)
        click.get_current_context().with_resource(cluster)
        return cluster

    def options(self, lookup: Lookup, namespaces: list[str] | None) -> Options:
        """Unless argocd-cm is given, it is looked for in `namespaces`, or with None not at all."""
        if self.argocd_cm:
            settings = read_settings(self.argocd_cm, lookup)
        else:
            settings = Settings() if namespaces is None else settings_beside(namespaces, lookup)
        jq = click.get_current_context().with_resource(Jq())
        return Options(lookup, jq, settings, read_rules(self.ignore))

    def print(self, document: Object, lines: Iterable[terminal.Line]) -> None:
        terminal.show(document, lines, self.output, self.color)
        for message in document["errors"]:
            log.error("%s", message)


def read_manifests(paths: tuple[str, ...]) -> list[Object]:
    """An empty input is an error: a renderer that failed must not look like no drift."""
    manifests = read_objects(paths)
    if paths and not manifests:
        names = ", ".join("standard input" if path == "-" else path for path in paths)
        raise UsageError(f"{names}: holds no Kubernetes objects")
    return manifests
