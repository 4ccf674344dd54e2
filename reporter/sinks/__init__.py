"""Destinations. A new one is a module and a line here."""

from pkgutil import resolve_name
from typing import cast

from reporter.sinks.base import Sink

SINK_TYPES = {
    "slack": "slack:SlackSink",
    "webhook": "webhook:WebhookSink",
    "stdout": "stdout:StdoutSink",
    "alertmanager": "alertmanager:AlertmanagerSink",
    "pagerduty": "pagerduty:PagerDutySink",
    "apprise": "apprise:AppriseSink",
    "sns": "amazon:SnsSink",
    "sqs": "amazon:SqsSink",
    "github": "forges.github:GitHubSink",
    "gitlab": "forges.gitlab:GitLabSink",
    "gitea": "forges.gitea:GiteaSink",
}


def sink_class(sink_type: str) -> type[Sink]:
    """A sink's code is loaded only if the config has one of its type."""
    return cast(type[Sink], resolve_name(f"{__name__}.{SINK_TYPES[sink_type]}"))
