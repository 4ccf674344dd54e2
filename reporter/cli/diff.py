"""`drift-reporter diff`: why is this OutOfSync?"""

import shlex
from dataclasses import dataclass, replace
from typing import Any

import click

from reporter.diff.command_options import SharedFlags, read_manifests, shared_options
from reporter.diff.comparing.hiding import fault_in
from reporter.diff.comparing.subject import Options
from reporter.diff.engine import diff
from reporter.diff.explaining.output import View, as_json, as_text
from reporter.diff.objects import read_objects
from reporter.diff.reading.applications import IN_CLUSTER, Application, find_applications
from reporter.diff.reading.destinations import mark_remote_apps
from reporter.diff.reading.ignore_rules import JQ
from reporter.diff.reading.lookup import Lookup
from reporter.diff.results import Mode, Report
from reporter.errors import UsageError, describe
from reporter.logs import log
from reporter.plain import is_plain_name

SAME, DIFFERENT, ERROR = 0, 1, 2
_MODES = [mode.value for mode in (Mode.THREE_WAY, Mode.MANAGED_FIELDS, Mode.SERVER_SIDE)]


@dataclass(frozen=True)
class _Flags(SharedFlags, View):
    namespace: str
    mode: str
    manager: str | None
    app: str | None
    ignore_aggregated_roles: bool


@click.command()
@click.option("-n", "--namespace", metavar="NAME", default="", help="For manifests that name none.")
@click.option(
    "--mode",
    type=click.Choice(["auto", *_MODES]),
    default="auto",
    help="How to predict an apply. Auto picks as Argo CD would.",
)
@click.option("--manager", metavar="NAME", help="The field manager that applies the manifests.")
@click.option("--app", metavar="NAME|FILE", help="Explain this Application's sync status.")
@click.option("--ignore-aggregated-roles", is_flag=True, help="Skip aggregated ClusterRole rules.")
@click.option("--explain", is_flag=True, help="Give each difference its cause and fix.")
@click.option("--full", is_flag=True, help="Show whole objects.")
@click.option("--include-ignored", is_flag=True, help="Also show what the rules hide.")
@shared_options
def command(**given: Any) -> int:
    """Compare rendered manifests (files, directories or -) with live objects.

    With --app, start from Argo CD's verdict and compare as it does; manifests are then optional.
    Exits 0 if all is the same, 1 if not, and 2 on any error.
    """
    flags = _Flags(**given)
    try:
        report = _compare(flags)
        report.rerun = _rerun(report.app, flags) if report.app else ""
        flags.print(as_json(report, flags), as_text(report, flags))
    except Exception as error:
        # Elsewhere a failure exits 1, which here would mean "different".
        raise UsageError(describe(error)) from None
    if report.errors:
        return ERROR
    return DIFFERENT if report.differs else SAME


def _compare(flags: _Flags) -> Report:
    _check_flags(flags)
    manifests = read_manifests(flags.manifests)
    lookup = Lookup(read_objects(flags.live) if flags.live else flags.cluster(), manifests)
    app = None if flags.app is None else _one_application(flags.app, lookup)
    if app and not (manifests or app.resources or app.sync_status):
        raise UsageError(f"{app.ref} lists no resources in its status; give its manifests")
    beside = [app.ref.namespace] if app and lookup.cluster and not app.is_from_file else None
    options = flags.options(lookup, beside)
    options.settings.ignore_aggregated_roles |= flags.ignore_aggregated_roles
    options = replace(
        options,
        app=app,
        mode=None if flags.mode == "auto" else Mode(flags.mode),
        manager=flags.manager,
        namespace=flags.namespace,
        whole_objects=flags.full,
    )
    _check_rules(options)
    return diff(manifests, options)


def _rerun(app: Application, flags: _Flags) -> str:
    words = ["--app", app.qualified_name]
    # By its name, an app is found only in the cluster that holds it.
    if app.is_from_file and app.destination.server != IN_CLUSTER:
        words = ["--app", "FILE" if flags.app == "-" else str(flags.app)]
    if flags.context:
        words += ["--context", flags.context if is_plain_name(flags.context) else "CONTEXT"]
    return f"drift-reporter diff - {shlex.join(words)} --explain"


def _check_flags(flags: _Flags) -> None:
    flags.check_stdin_is_read_once(flags.app)
    if not flags.manifests and flags.app is None:
        raise UsageError("give manifests (files, directories or -), or --app NAME")
    if not flags.manifests and flags.mode != "auto":
        raise UsageError("--mode needs manifests to compare with")
    if flags.live and flags.mode == Mode.SERVER_SIDE:
        raise UsageError("--mode server-side asks the API server, so it cannot be used with --live")


def _one_application(value: str, lookup: Lookup) -> Application:
    app, *others = find_applications(value, lookup)
    if others:
        raise UsageError(
            f"--app {value} matches {len(others) + 1} Applications; "
            "give NAMESPACE/NAME, or a file that holds one"
        )
    mark_remote_apps([app], lookup)
    return app


def _check_rules(options: Options) -> None:
    for rule in options.rules:
        if fault := fault_in(rule, options.jq):
            # Argo CD passes over a bad pointer in its own rules, and fails on bad jq.
            if rule.method == JQ or rule in options.extra_rules:
                raise UsageError(f"{rule} {fault}")
            log.warning("%s %s", rule, fault)
