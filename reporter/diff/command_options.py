"""Flags that `diff` and `audit` share."""

import click

from reporter.diff.objects import read_objects
from reporter.diff.paths import Object
from reporter.errors import UsageError

ignore_option = click.option(
    "--ignore",
    "ignore_files",
    metavar="FILE",
    multiple=True,
    help="A list of rules like spec.ignoreDifferences. Repeatable.",
)
live_option = click.option(
    "--live",
    "--from-file",
    "live_paths",
    metavar="PATH",
    multiple=True,
    help="Read exported objects instead of a cluster. Repeatable.",
)
argocd_cm_option = click.option(
    "--argocd-cm",
    metavar="[FILE|NAMESPACE/NAME]",
    is_flag=False,
    flag_value="argocd/argocd-cm",
    help="Argo CD's settings. With no value, argocd/argocd-cm in the cluster.",
)
output_option = click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="Output format."
)
colour_option = click.option(
    "--color",
    "colour",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="Colour the text. Auto: on a terminal, unless NO_COLOR is set.",
)


def check_stdin_is_read_once(*paths: str | None) -> None:
    if paths.count("-") > 1:
        raise UsageError("standard input (-) can be read only once")


def read_manifests(paths: tuple[str, ...]) -> list[Object]:
    """An empty input is an error: a renderer that failed must not look like no drift."""
    manifests = read_objects(paths)
    if paths and not manifests:
        names = ", ".join("standard input" if path == "-" else path for path in paths)
        raise UsageError(f"{names}: holds no Kubernetes objects")
    return manifests
