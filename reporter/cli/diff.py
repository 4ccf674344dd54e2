"""`drift-reporter diff`: why is this OutOfSync?"""

import shlex
from dataclasses import dataclass
from typing import Any

import click

from reporter.cli.options import cluster_options, log_options
from reporter.diff import command_options, terminal
from reporter.diff.comparing.hiding import fault_in
from reporter.diff.comparing.jq_paths import Jq
from reporter.diff.comparing.subject import Options
from reporter.diff.engine import diff
from reporter.diff.explaining.output import View, as_json, as_text
from reporter.diff.objects import read_objects
from reporter.diff.reading import applications, argocd_cm
from reporter.diff.reading.api_reader import Cluster
from reporter.diff.reading.destinations import mark_remote_apps
from reporter.diff.reading.ignore_rules import JQ, read_rules
from reporter.diff.reading.lookup import Lookup
from reporter.diff.results import Mode, Report
from reporter.errors import UsageError, describe
from reporter.logs import log
from reporter.plain import is_plain_name

SAME, DIFFERENT, ERROR = 0, 1, 2
_MODES = [mode.value for mode in (Mode.THREE_WAY, Mode.MANAGED_FIELDS, Mode.SERVER_SIDE)]


@dataclass(frozen=True)
class _Request:
    desired: tuple[str, ...]
    live_paths: tuple[str, ...]
    namespace: str
    mode: str
    manager: str | None
    app: str | None
    ignore_files: tuple[str, ...]
    argocd_cm: str | None
    ignore_aggregated_roles: bool


@click.command()
@click.argument("desired", nargs=-1)
@command_options.live_option
@click.option("-n", "--namespace", metavar="NAME", default="", help="For manifests that name none.")
@click.option(
    "--mode",
    type=click.Choice(["auto", *_MODES]),
    default="auto",
    help="How to predict an apply. Auto picks as Argo CD would.",
)
@click.option("--manager", metavar="NAME", help="The field manager that applies the manifests.")
@click.option("--app", metavar="NAME|FILE", help="Explain this Application's sync status.")
@command_options.ignore_option
@command_options.argocd_cm_option
@click.option("--ignore-aggregated-roles", is_flag=True, help="Skip aggregated ClusterRole rules.")
@click.option("--explain", is_flag=True, help="Give each difference its cause and fix.")
@click.option("--full", is_flag=True, help="Show whole objects.")
@click.option("--include-ignored", is_flag=True, help="Also show what the rules hide.")
@command_options.output_option
@command_options.colour_option
@cluster_options
@log_options
def command(
    *,
    explain: bool,
    full: bool,
    include_ignored: bool,
    output: str,
    colour: str,
    kubeconfig: str | None,
    context: str | None,
    **flags: Any,
) -> int:
    """Compare rendered manifests (files, directories or -) with live objects.

    With --app, start from Argo CD's verdict and compare as it does; manifests are then optional.
    Exits 0 if all is the same, 1 if not, and 2 on any error.
    """
    view = View(full, include_ignored, explain)
    try:
        with Cluster(kubeconfig, context) as cluster, Jq() as jq:
            report = _compare(_Request(**flags), cluster, jq, full)
        report.rerun = _rerun(report, flags["app"], context)
        if output == "json":
            terminal.print_json(as_json(report, view))
        else:
            terminal.print_lines(as_text(report, view), colour)
    except Exception as error:
        # Elsewhere a failure exits 1, which here would mean "different".
        raise UsageError(describe(error)) from None
    for message in report.errors:
        log.error("%s", message)
    if report.errors:
        return ERROR
    return DIFFERENT if report.differs else SAME


def _compare(request: _Request, cluster: Cluster, jq: Jq, full: bool) -> Report:
    _check_flags(request)
    manifests = command_options.read_manifests(request.desired)
    exported = read_objects(request.live_paths) if request.live_paths else None
    options = Options(
        Lookup(cluster, exported, manifests),
        jq,
        extra_rules=[rule for path in request.ignore_files for rule in read_rules(path)],
        mode=None if request.mode == "auto" else Mode(request.mode),
        manager=request.manager,
        namespace=request.namespace,
        whole_objects=full,
    )
    if request.app is not None:
        options.app = _one_application(request.app, options.lookup)
    if request.argocd_cm:
        options.settings = argocd_cm.read_settings(request.argocd_cm, options.lookup)
    elif options.app and exported is None and not options.app.is_from_file:
        options.settings = argocd_cm.settings_beside([options.app.ref.namespace], options.lookup)
    options.settings.ignore_aggregated_roles |= request.ignore_aggregated_roles
    _check_rules(options)
    app = options.app
    if app and not (manifests or app.resources or app.sync_status):
        raise UsageError(f"{app.ref} lists no resources in its status; give its manifests")
    return diff(manifests, options)


def _rerun(report: Report, value: str, context: str | None) -> str:
    if not (app := report.app):
        return ""
    # By its name, an app is found only in the cluster that holds it.
    needs_file = app.is_from_file and app.destination.server != applications.IN_CLUSTER
    words = ["--app", ("FILE" if value == "-" else value) if needs_file else app.qualified_name]
    if context:
        words += ["--context", context if is_plain_name(context) else "CONTEXT"]
    return f"drift-reporter diff - {shlex.join(words)} --explain"


def _check_flags(request: _Request) -> None:
    command_options.check_stdin_is_read_once(
        *request.desired, *request.live_paths, *request.ignore_files, request.app, request.argocd_cm
    )
    if not request.desired and request.app is None:
        raise UsageError("give manifests (files, directories or -), or --app NAME")
    if not request.desired and request.mode != "auto":
        raise UsageError("--mode needs manifests to compare with")
    if request.live_paths and request.mode == Mode.SERVER_SIDE:
        raise UsageError("--mode server-side asks the API server, so it cannot be used with --live")


def _one_application(value: str, lookup: Lookup) -> applications.Application:
    app, *others = applications.find_applications(value, lookup)
    if others:
        raise UsageError(
            f"--app {value} matches {len(others) + 1} Applications; "
            "give NAMESPACE/NAME, or a file that holds one"
        )
    mark_remote_apps([app], lookup)
    return app


def _check_rules(options: Options) -> None:
    for rule in options.rules:
        for matcher in rule.matchers:
            if not (fault := fault_in(matcher, options.jq)):
                continue
            # Argo CD passes over a bad pointer in its own rules, and fails on bad jq.
            if matcher.method == JQ or rule in options.extra_rules:
                raise UsageError(f"{matcher} {fault}")
            log.warning("%s %s", matcher, fault)
