"""Flags that several commands share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from reporter import logs
from reporter.errors import UsageError
from reporter.rules.times import parse_time

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def combine(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def parse(flag: str, parser: Callable[[str], T], text: str) -> T:
    """Not as a click type, whose error would quote the text."""
    try:
        return parser(text)
    except ValueError as error:
        raise UsageError(f"{flag}: {error}") from None


def with_variable(
    name: str, metavar: str, text: str, default: str | None = None
) -> Callable[[F], F]:
    variable = f"DRIFT_REPORTER_{name.upper()}"
    return click.option(
        f"--{name}", metavar=metavar, envvar=variable, default=default, show_default=True, help=text
    )


def repeatable(flags: str, name: str, metavar: str, text: str, **more: Any) -> Callable[[F], F]:
    text += " Repeatable."
    return click.option(*flags.split(), name, metavar=metavar, multiple=True, help=text, **more)


def _configure_logs(context: click.Context, option: click.Parameter, value: str) -> None:
    chosen = context.meta.setdefault("logs", {})
    chosen[option.name] = value
    logs.configure(**chosen)


def _log_option(flag: str, name: str, choices: list[str], text: str) -> Callable[[Any], Any]:
    return click.option(
        f"--log-{flag}",
        name,
        type=click.Choice(choices, case_sensitive=False),
        default=choices[0],
        envvar=f"DRIFT_REPORTER_LOG_{flag.upper()}",
        callback=_configure_logs,
        expose_value=False,
        is_eager=True,
        help=text,
    )


log_options = combine(
    _log_option("level", "level", ["info", "debug", "warning", "error"], "What to log on stderr."),
    _log_option("format", "log_format", ["text", "json"], "How to log it."),
)
kubeconfig_option = with_variable("kubeconfig", "FILE", "Kubeconfig to use.")
cluster_options = combine(
    kubeconfig_option, with_variable("context", "NAME", "Kube context to use.")
)


def read_time(context: click.Context, option: click.Parameter, value: str | None) -> int | None:
    if value is not None and (parse_time(value) is None or "T" not in value.upper()):
        fix = "not an RFC 3339 time; write one such as 2026-06-01T12:00:00Z"
        raise UsageError(f"{option.opts[0]}: {fix}")
    return parse_time(value)


def comma_separated(
    context: click.Context, option: click.Parameter, values: Sequence[str]
) -> tuple[str, ...]:
    return tuple(word.strip() for value in values for word in value.split(",") if word.strip())


def output_option(*formats: str, default: str | None = "text") -> Callable[[F], F]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("-o", "--output", type=choice, default=default, help="Output format.")


config_option = click.option("--config", metavar="FILE", help="Config file.")
now_option = click.option(
    "--now", metavar="RFC3339", callback=read_time, help="Judge as of this time."
)
max_rows_option = click.option(
    "--max-rows",
    type=click.IntRange(min=0),
    metavar="N",
    default=20,
    show_default=True,
    help="Rows per list in a text or Markdown report; 0 for all.",
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print the messages; send and store nothing."
)
state_options = combine(
    config_option,
    cluster_options,
    click.option("--cluster-name", "cluster", metavar="NAME", help="The name in messages and ids."),
    click.option(
        "--state",
        metavar="URL",
        help="configmap://NAMESPACE/NAME, file:///PATH or s3://BUCKET/KEY.",
    ),
    repeatable(
        "--from-file", "files", "PATH", "Read a dump, a directory or - in place of a cluster."
    ),
    log_options,
)
scan_options = combine(
    state_options,
    repeatable(
        "-n --namespace", "namespaces", "NAME", "Only this namespace.", callback=comma_separated
    ),
    click.option("-l", "--selector", metavar="SELECTOR", help="Only objects with these labels."),
    click.option(
        "--drift-age", metavar="DURATION", help="When pending turns stale.  [default: 1h]"
    ),
    click.option("--deep/--no-deep", default=None, help="Check green too, and name root causes."),
    click.option(
        "--show",
        metavar="WORDS",
        multiple=True,
        callback=comma_separated,
        help="Also print: diagnosis, resources, destination, versions and so on, or all.",
    ),
    click.option("--deadline", metavar="DURATION", help="Time limit for a run.  [default: 4m]"),
)
