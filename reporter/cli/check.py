from typing import Any

import click

from reporter.app.check import Checklist
from reporter.cli import options
from reporter.cli.common import wire

_MARKS = {"ok": "✓", "note": "!", "failed": "✗"}


@click.command()
@options.scan_options
@options.now_option
@click.option("--send-test", is_flag=True, help="Also send each sink a test alert.")
def command(now: int | None, send_test: bool, **flags: Any) -> int:
    """Check config, templates, cluster access, RBAC, state and sinks. Changes no state."""
    with wire(flags) as wiring:
        checklist = Checklist(wiring, now)
        for result, text in checklist.run(send_test=send_test):
            click.echo(f"{_MARKS[result]} {text}")
    return checklist.exit_code
