"""Wires settings to a source, a store and sinks. Each part is built only if it is used."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from cron.schedule import Schedule
from cron.window import Window
from reporter.cluster.api import Api
from reporter.cluster.api_source import ApiSource
from reporter.cluster.eks import eks_target
from reporter.cluster.file_source import FileSource
from reporter.cluster.source import Source
from reporter.cluster.target import find_target
from reporter.config.settings import DigestSettings, Settings
from reporter.documents.text import expand_home
from reporter.errors import UsageError
from reporter.logs import log
from reporter.notify.routes import Policy, Route, sink_of
from reporter.plain import shown_path
from reporter.render.guides import Guides
from reporter.render.templates import Templates
from reporter.rules.kinds import with_subscriptions
from reporter.rules.kinds.extra_kinds import all_kinds
from reporter.rules.reading.redact import fingerprint
from reporter.sinks import sink_class
from reporter.sinks.base import Sink
from reporter.sinks.slack import SlackSink
from reporter.state import Location, open_store, parse_location
from reporter.state.deployed import STATE_CONFIGMAP
from reporter.state.store import StateStore
from reporter.tracking.silences import Silence
from reporter.transport.deadline import Deadline

DEFAULT_CLUSTER = "default"
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.]{0,99}")


def plain_name(context: str | None) -> str | None:
    """A context that is an ARN or a URL holds an account or an address, and is not shown."""
    return context if context and _PLAIN_NAME.fullmatch(context) else None


class Wiring(ExitStack):
    def __init__(self, settings: Settings, files: Sequence[str] = ()) -> None:
        super().__init__()
        self.settings = settings
        self.files = files
        self.kinds = all_kinds(settings.extra_kinds)
        if any(getattr(sink, "channels", ()) for sink in settings.sinks):
            self.kinds = with_subscriptions(self.kinds)

    @cached_property
    def deadline(self) -> Deadline:
        """One deadline for the whole command. Only `run` divides its time into stages."""
        return Deadline(self.settings.deadline)

    @cached_property
    def api(self) -> Api:
        if self.settings.eks_cluster:
            target = eks_target(self.settings.eks_cluster)
        else:
            target = find_target(self.settings.kubeconfig, self.settings.context)
        return self.enter_context(Api(target))

    @cached_property
    def source(self) -> Source:
        if self.files:
            return FileSource.from_paths(self.files, self.kinds)
        return ApiSource(self.api)

    def require_input(self) -> None:
        """An empty file or an error message is a failed export, not an empty cluster."""
        if isinstance(self.source, FileSource) and not self.source.holds_manifests:
            raise UsageError("the input holds no Argo CD or Flux object, nor any other manifest")

    @cached_property
    def known_cluster(self) -> str | None:
        if self.settings.cluster or self.files:
            return self.settings.cluster
        return plain_name(self.api.target.context)

    @cached_property
    def cluster(self) -> str:
        if self.known_cluster:
            return self.known_cluster
        if tracker := next((sink for sink in self.sinks if sink.tracks), None):
            raise UsageError(
                f"cluster: sink '{tracker.name}' needs a name; set it or --cluster-name"
            )
        log.warning("this cluster has no name and is called 'default'; set --cluster-name")
        return DEFAULT_CLUSTER

    @cached_property
    def store(self) -> StateStore:
        state = self.settings.state
        return open_store(
            parse_location(state) if state else self._default_state(), lambda: self.api
        )

    def _default_state(self) -> Location:
        if self.files:
            inputs = sorted(
                {path if path == "-" else str(Path(path).resolve()) for path in self.files}
            )
            name = f"files-{fingerprint(*inputs, length=12)}"
        elif self.api.target.in_cluster:
            return Location("configmap", self.api.target.namespace, STATE_CONFIGMAP)
        else:
            context = self.api.target.context
            name = f"context-{plain_name(context) or fingerprint(context, length=12)}"
        try:
            home = expand_home(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
        except ValueError:
            raise UsageError("there is no home folder to keep the state in; pass --state") from None
        return Location("file", "", str(home / "drift-reporter" / f"{name}.state"))

    @cached_property
    def guides(self) -> Guides:
        settings, folder = self.settings, self.settings.templates
        if folder and not os.path.isdir(folder):  # noqa: PTH112 - Path's raises on long text
            raise UsageError(
                f"templates: {shown_path(folder)} is not a folder; create it or remove the key"
            )
        links = settings.link, settings.commit_link, settings.runbooks
        return Guides(Templates(folder), self.kinds, *links, settings.show)

    @cached_property
    def sinks(self) -> list[Sink]:
        proxy = self.settings.proxy
        sinks = [sink_class(one.type)(one, self.guides, proxy) for one in self.settings.sinks]
        for sink in sinks:
            self.callback(sink.close)
        return sinks

    def open_sinks(
        self, sinks: Collection[Sink], deadline: Deadline, *, dry_run: bool = False
    ) -> dict[str, UsageError]:
        """Opens the sinks, and returns each one's mistake by its name. This raises only if no
        sink is left."""
        mistakes = {}
        # A secret from AWS is read only when it is needed.
        for sink in (sink for sink in sinks if not sink.has_remote_secrets):
            try:
                sink.open(deadline)
            except UsageError as mistake:
                if dry_run:
                    log.warning("a real run would fail: %s", mistake)
                else:
                    mistakes[sink.name] = mistake
        if mistakes and len(mistakes) == len(sinks):
            raise next(iter(mistakes.values()))
        return mistakes

    @cached_property
    def routes(self) -> dict[Sink, Route]:
        return {sink: sink.route() for sink in self.sinks}

    @cached_property
    def policy(self) -> Policy:
        settings = self.settings
        digest = DigestSettings() if settings.digest is True else settings.digest
        return Policy(
            routes=tuple(self.routes.values()),
            own_clock=settings.own_clock,
            backlog_age=settings.backlog_age,
            history_age=settings.history_age,
            digest=Schedule(digest.schedule, digest.timezone) if digest else None,
            silences=tuple(
                Silence(one.pattern, during=Window(one.schedule, one.duration, one.timezone))
                for one in settings.silences
            ),
        )

    def add_channels(self, policy: Policy) -> None:
        """Takes on the policy of a run's decision, with a sink for each of its channels."""
        sinks = {sink.name: sink for sink in self.sinks}
        self.policy = policy
        self.routes = {sinks[route.name]: route for route in policy.routes}
        for route in policy.channel_routes:
            if isinstance(sink := sinks[sink_of(route.name)], SlackSink):
                self.routes[sink.for_channel(route)] = route
