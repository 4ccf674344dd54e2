"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from reporter import logs

F = TypeVar("F", bound=Callable[..., Any])


def combine(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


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
kubeconfig_option = click.option(
    "--kubeconfig", metavar="FILE", envvar="DRIFT_REPORTER_KUBECONFIG", help="Kubeconfig to use."
)
cluster_options = combine(
    kubeconfig_option,
    click.option(
        "--context", metavar="NAME", envvar="DRIFT_REPORTER_CONTEXT", help="Kube context to use."
    ),
)
