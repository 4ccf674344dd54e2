"""`drift-reporter audit`: what do the ignore rules hide?"""

from dataclasses import dataclass
from typing import Any

import click

from reporter.diff.auditing.checks import Flag
from reporter.diff.auditing.evidence import Audit, audit
from reporter.diff.auditing.output import as_json, as_text
from reporter.diff.command_options import SharedFlags, read_manifests, shared_options
from reporter.diff.objects import Ref
from reporter.diff.paths import Object
from reporter.diff.reading.api_reader import Cluster
from reporter.diff.reading.applications import (
    Application,
    application_ref,
    find_applications,
    is_file,
)
from reporter.diff.reading.argocd_cm import SETTINGS_NAME
from reporter.diff.reading.destinations import mark_remote_apps
from reporter.diff.reading.lookup import Lookup
from reporter.errors import ReporterError, UsageError
from reporter.logs import log

FLAGGED = 3


@dataclass(frozen=True)
class _Flags(SharedFlags):
    apps: tuple[str, ...]
    namespaces: tuple[str, ...]
    rules_only: bool
    fail_on: set[Flag]


def _parse_flags(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> set[Flag]:
    names = [name.strip() for value in values for name in value.split(",")]
    try:
        return {flag for name in names for flag in (Flag if name == "any" else [Flag(name)])}
    except ValueError:
        raise click.BadParameter(f"choose from {', '.join(Flag)} or any") from None


@click.command()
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
@click.option("--rules-only", is_flag=True, help="Do not read the apps' live resources.")
@click.option(
    "--fail-on",
    metavar="FLAGS",
    multiple=True,
    callback=_parse_flags,
    help=f"Exit {FLAGGED} on any of: {', '.join(Flag)}, any. Comma-separated.",
)
@shared_options
def command(**given: Any) -> int:
    """List the ignore rules of every Application and of argocd-cm, and flag the doubtful ones.

    Given rendered manifests (files, directories or -), also show what each rule hides now.
    """
    flags = _Flags(**given)
    result = _audit(flags)
    if not result.applications and (flags.namespaces or not result.reviews):
        where = ", ".join(flags.namespaces)
        message = "found no Argo CD Application " + (f"in {where}" if where else "or ignore rule")
        # A periodic job that looks in the wrong place must not pass for a clean one.
        if flags.fail_on:
            raise UsageError(message)
        log.warning("%s", message)
    flags.print(as_json(result), as_text(result))
    if result.errors:
        return ReporterError.exit_code
    found = {finding.flag for review in result.reviews.values() for finding in review.findings}
    return FLAGGED if found & flags.fail_on else 0


def _audit(flags: _Flags) -> Audit:
    flags.check_stdin_is_read_once(*flags.apps)
    manifests = read_manifests(flags.manifests)
    exported = read_manifests(flags.live)
    if manifests and not flags.apps and all(map(_is_argo_config, manifests)):
        exported, manifests = manifests + exported, []
    if manifests and flags.rules_only:
        raise UsageError("--rules-only cannot be used with manifests")
    lookup = Lookup(exported or _source(flags), manifests)
    apps = _applications(flags, lookup)
    if not flags.rules_only:
        mark_remote_apps(apps, lookup)
    options = flags.options(lookup, [*(app.ref.namespace for app in apps), *flags.namespaces])
    return audit(apps, manifests, options, inspect=not flags.rules_only)


def _is_argo_config(manifest: Object) -> bool:
    ref = Ref.of(manifest)
    return ref.name == SETTINGS_NAME or (
        ref.group == "argoproj.io" and ref.kind in ("Application", "ApplicationSet", "AppProject")
    )


def _source(flags: _Flags) -> Cluster | list[Object]:
    """Rules in files need no live objects, unless the flags ask for a cluster."""
    named = [*flags.apps, *filter(None, [flags.argocd_cm])]
    wants_cluster = (
        flags.manifests or flags.kubeconfig or flags.context or not all(map(is_file, named))
    )
    try:
        return [] if flags.apps and not wants_cluster else flags.cluster()
    except ReporterError:
        if wants_cluster or not (named or flags.ignore):
            raise
        return []


def _applications(flags: _Flags, lookup: Lookup) -> list[Application]:
    if not flags.apps:
        places = map(application_ref, dict.fromkeys(flags.namespaces or [""]))
        return [Application(found) for place in places for found in lookup.find(place)]
    apps = [app for name in flags.apps for app in find_applications(name, lookup)]
    return [app for app in apps if app.ref.namespace in (flags.namespaces or [app.ref.namespace])]
