"""`drift-reporter audit`: what do the ignore rules hide?"""

from dataclasses import dataclass
from typing import Any

import click

from reporter.cli.options import cluster_options, log_options
from reporter.diff import command_options, terminal
from reporter.diff.auditing.checks import Flag
from reporter.diff.auditing.evidence import Audit, audit
from reporter.diff.auditing.output import as_json, as_text
from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.comparing.subject import Options
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading import argocd_cm
from reporter.diff.reading.api_reader import Cluster
from reporter.diff.reading.applications import (
    Application,
    application_ref,
    find_applications,
    is_file,
)
from reporter.diff.reading.destinations import mark_remote_apps
from reporter.diff.reading.ignore_rules import read_rules
from reporter.diff.reading.lookup import Lookup
from reporter.errors import ReporterError, UsageError
from reporter.logs import log

FLAGGED = 3


@dataclass(frozen=True)
class _Request:
    manifests: tuple[str, ...]
    apps: tuple[str, ...]
    namespaces: tuple[str, ...]
    live_paths: tuple[str, ...]
    ignore_files: tuple[str, ...]
    argocd_cm: str | None
    rules_only: bool


def _parse_flags(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> set[Flag]:
    names = [name.strip() for value in values for name in value.split(",")]
    try:
        return {flag for name in names for flag in (Flag if name == "any" else [Flag(name)])}
    except ValueError:
        raise click.BadParameter(f"choose from {', '.join(Flag)} or any") from None


@click.command()
@click.argument("manifests", nargs=-1)
@click.option(
    "--app", "apps", metavar="NAME|FILE", multiple=True, help="Only these Applications. Repeatable."
)
@click.option(
    "-n",
    "--namespace",
    "namespaces",
    metavar="NAME",
    multiple=True,
    help="Only the Applications in this namespace. Repeatable.",
)
@command_options.live_option
@command_options.ignore_option
@command_options.argocd_cm_option
@click.option("--rules-only", is_flag=True, help="Do not read the apps' live resources.")
@click.option(
    "--fail-on",
    metavar="FLAGS",
    multiple=True,
    callback=_parse_flags,
    help=f"Exit {FLAGGED} on any of: {', '.join(Flag)}, any. Comma-separated.",
)
@command_options.output_option
@command_options.colour_option
@cluster_options
@log_options
def command(
    *,
    fail_on: set[Flag],
    output: str,
    colour: str,
    kubeconfig: str | None,
    context: str | None,
    **flags: Any,
) -> int:
    """List the ignore rules of every Application and of argocd-cm, and flag the doubtful ones.

    Given rendered manifests (files, directories or -), also show what each rule hides now.
    """
    with Cluster(kubeconfig, context) as cluster, Jq() as jq:
        result = _audit(_Request(**flags), cluster, jq)
    if not result.applications and (flags["namespaces"] or not result.reviews):
        where = ", ".join(flags["namespaces"])
        message = "found no Argo CD Application " + (f"in {where}" if where else "or ignore rule")
        # A periodic job that looks in the wrong place must not pass for a clean one.
        if fail_on:
            raise UsageError(message)
        log.warning("%s", message)
    if output == "json":
        terminal.print_json(as_json(result))
    else:
        terminal.print_lines(as_text(result), colour)
    for message in result.errors:
        log.error("%s", message)
    if result.errors:
        return ReporterError.exit_code
    found = {finding.flag for review in result.reviews.values() for finding in review.findings}
    return FLAGGED if found & fail_on else 0


def _audit(request: _Request, cluster: Cluster, jq: Jq) -> Audit:
    command_options.check_stdin_is_read_once(
        *request.manifests,
        *request.live_paths,
        *request.ignore_files,
        *request.apps,
        request.argocd_cm,
    )
    manifests = command_options.read_manifests(request.manifests)
    exported = command_options.read_manifests(request.live_paths) if request.live_paths else None
    if manifests and not request.apps and all(map(_is_argo_config, manifests)):
        exported, manifests = manifests + (exported or []), []
    if manifests and request.rules_only:
        raise UsageError("--rules-only cannot be used with manifests")
    if exported is None and not manifests and _needs_only_files(request, cluster):
        exported = []
    lookup = Lookup(cluster, exported, manifests)
    apps = _applications(request, lookup)
    if not request.rules_only:
        mark_remote_apps(apps, lookup)
    if request.argocd_cm:
        settings = argocd_cm.read_settings(request.argocd_cm, lookup)
    else:
        namespaces = [*(app.ref.namespace for app in apps), *request.namespaces]
        settings = argocd_cm.settings_beside(namespaces, lookup)
    rules = [rule for path in request.ignore_files for rule in read_rules(path)]
    options = Options(lookup, jq, settings, extra_rules=rules)
    return audit(apps, manifests, options, inspect=not request.rules_only)


def _is_argo_config(manifest: Object) -> bool:
    ref = Ref.of(manifest)
    return ref.name == argocd_cm.SETTINGS_NAME or (
        ref.group == "argoproj.io" and ref.kind in ("Application", "ApplicationSet", "AppProject")
    )


def _needs_only_files(request: _Request, cluster: Cluster) -> bool:
    named = [*request.apps, *filter(None, [request.argocd_cm])]
    if not all(map(is_file, named)) or cluster.was_chosen:
        return False
    return bool(request.apps) or (bool(named or request.ignore_files) and not cluster.is_configured)


def _applications(request: _Request, lookup: Lookup) -> list[Application]:
    if not request.apps:
        places = map(application_ref, dict.fromkeys(request.namespaces or [""]))
        return [Application(found) for place in places for found in lookup.find(place)]
    apps = [app for name in request.apps for app in find_applications(name, lookup)]
    return [app for app in apps if app.ref.namespace in (request.namespaces or [app.ref.namespace])]
