import time
from typing import Any

import click

from reporter.app.check import Checklist
from reporter.cli import options
from reporter.cli.common import wire
from reporter.config.mistakes import ConfigError
from reporter.errors import UsageError
from reporter.logs import log


@click.command()
@options.scan_options
@options.now_option
@click.option("--send-test", is_flag=True, help="Also send each sink a test alert.")
@click.option("--offline", is_flag=True, help="Only what needs no cluster, state or secret.")
def command(now: int | None, send_test: bool, offline: bool, **flags: Any) -> int:
    """Check config, templates, cluster access, RBAC, state and sinks. Changes no state."""
    if offline and send_test:
        raise UsageError("give --offline or --send-test, not both")
    try:
        wiring = wire(flags)
    except ConfigError as error:
        for mistake in error.mistakes:
            log.error("%s", mistake)
        return error.exit_code
    with wiring:
        checklist = Checklist(wiring, now or int(time.time()), click.echo)
        return checklist.run(send_test=send_test, offline=offline)
