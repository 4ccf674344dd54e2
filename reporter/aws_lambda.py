"""The AWS Lambda entry point: one run per invocation."""

import os
from dataclasses import replace
from typing import Any

from reporter import logs
from reporter.app.publish import PUSH_SECONDS, run_and_publish
from reporter.app.wiring import Wiring
from reporter.config.loading import load_settings
from reporter.errors import ReporterError, UsageError, describe

SPARE_SECONDS = 2


def handler(event: object, context: Any) -> dict[str, Any]:
    """Returns the run's summary. Raises if anything failed, so that Lambda counts an error."""
    level = os.environ.get("DRIFT_REPORTER_LOG_LEVEL", "").lower()
    logs.configure(level if level in ("debug", "warning", "error") else "info", "json")
    try:
        return _run(context.get_remaining_time_in_millis() / 1000 - SPARE_SECONDS)
    except Exception as error:
        failure = describe(error)
    # Raised out here, it carries no earlier exception for the runtime to print.
    logs.log.error("%s", failure)
    raise ReporterError(failure)


def _run(seconds_left: float) -> dict[str, Any]:
    settings = load_settings()
    if not (settings.state or "").startswith(("s3://", "configmap://")):
        raise UsageError("state: a function's disk does not last; write s3://BUCKET/KEY")
    if settings.metrics.pushgateway:
        seconds_left -= PUSH_SECONDS
    if seconds_left <= 0:
        raise ReporterError("no time is left for a run; raise the function's timeout")
    with Wiring(replace(settings, deadline=min(settings.deadline, seconds_left))) as wiring:
        outcome = run_and_publish(wiring)
    logs.log.info("%s", outcome.line())
    if outcome.failures:
        raise ReporterError("; ".join(map(str, outcome.failures)))
    return outcome.as_json()
