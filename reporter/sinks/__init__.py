"""Destinations. A new one is a module and a line here."""

from reporter.sinks.alertmanager import AlertmanagerSink
from reporter.sinks.amazon import SnsSink, SqsSink
from reporter.sinks.apprise import AppriseSink
from reporter.sinks.base import Sink
from reporter.sinks.pagerduty import PagerDutySink
from reporter.sinks.slack import SlackSink
from reporter.sinks.stdout import StdoutSink
from reporter.sinks.webhook import WebhookSink

SINK_TYPES: dict[str, type[Sink]] = {
    "slack": SlackSink,
    "webhook": WebhookSink,
    "stdout": StdoutSink,
    "alertmanager": AlertmanagerSink,
    "pagerduty": PagerDutySink,
    "apprise": AppriseSink,
    "sns": SnsSink,
    "sqs": SqsSink,
}
