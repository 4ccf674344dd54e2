"""The command line."""

import gc
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import NoReturn

import click

from reporter import __version__, logs
from reporter.cli.streams import finish_streams, prepare_streams
from reporter.errors import ReporterError, describe
from reporter.plain import WITHHELD, is_plain_path

COMMANDS = {
    "scan": ("scan:command", "Print the drift report. Stores nothing."),
    "run": ("run:command", "Scan, compare with the last run and post what is new."),
    "digest": ("digest:command", "Send the digest now."),
    "history": ("history:command", "List past episodes, or sum them up."),
    "status": ("state:status", "Show the stored state, and why an alert was or was not sent."),
    "sent": ("sent:command", "List what each sink was sent, or in shadow would have been."),
    "silence": ("quieting:silence", "Add, list or remove a silence."),
    "ack": ("quieting:ack", "Say that someone is on it, which stops reminders for a while."),
    "state": ("state:state", "Reset the stored state, or carry it over to a new cluster name."),
    "serve": ("serve:command", "Run on a schedule, in one process."),
    "check": ("check:command", "Check config, templates, cluster access, RBAC, state and sinks."),
    "fleet": ("fleet:command", "One report or digest over many clusters' stored states."),
    "demo": ("scan:demo", "Try it on a bundled sample estate, with no cluster."),
    "diff": ("diff:command", "Compare manifests with live objects, and explain each difference."),
    "audit": ("audit:command", "Review Argo CD's ignore rules and what they hide."),
}
INTERRUPTED = 130
SHORTEST_SECRET = 6
ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return resolve_name(f"{__name__}.{COMMANDS[name][0]}") if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, text) for name, (_, text) in COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="drift-reporter")
def cli() -> None:
    """Is the cluster still converging on Git, and if not, who needs to hear about it?"""


def invoke(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. Any failure becomes one line on stderr."""
    logs.configure()
    try:
        return int(cli.main(arguments, prog_name="drift-reporter", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return error.exit_code
    except click.ClickException as error:
        is_early = isinstance(error, click.NoSuchOption) and error.ctx and not error.ctx.parent
        hint = " Flags follow the command." if is_early else ""
        logs.log.error("%s%s", _without_secrets(error, arguments), hint)
        return error.exit_code
    except click.Abort:
        return INTERRUPTED
    except Exception as error:
        logs.log.error("%s", describe(error))
        return error.exit_code if isinstance(error, ReporterError) else 1


def _without_secrets(error: click.ClickException, arguments: Sequence[str] | None) -> str:
    """click quotes what it refuses, which may be a webhook's URL or a token."""
    given = [*(sys.argv[1:] if arguments is None else arguments)]
    given += [value for name, value in os.environ.items() if name.startswith("DRIFT_REPORTER_")]
    given += [part for value in given for part in value.split("=", 1)]
    message = error.format_message()
    for value in sorted(given, key=len, reverse=True):
        if len(value) >= SHORTEST_SECRET and not is_plain_path(value):
            message = message.replace(repr(value), WITHHELD).replace(value, WITHHELD)
    return " ".join(message.split())


def main() -> NoReturn:
    prepare_streams()
    # A run makes many objects and almost no garbage, and what is left at exit needs no sweep.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    code = invoke()
    gc.freeze()
    finish_streams()
    sys.exit(code)
