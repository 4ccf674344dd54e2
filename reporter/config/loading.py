"""Gathers the settings. A flag wins over a variable, and a variable over the config file."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reporter.config.builder import Builder
from reporter.config.settings import Settings, SinkSettings
from reporter.documents.text import Text, read_text
from reporter.documents.yaml_reader import KeyPath, yaml_documents
from reporter.logs import log
from reporter.notify.routes import Match
from reporter.rules.findings import OWN_REASONS
from reporter.rules.kinds import KINDS
from reporter.sinks import SINK_TYPES
from reporter.state import parse_location

MAX_CONFIG_BYTES = 4 * 1024**2
PREFIX = "DRIFT_REPORTER_"
_NOT_VARIABLES = ("digest", "notify_after", "sinks")
_OTHER_KEYS = (
    *("config", "config_yaml", "log_level", "log_format", "service_account_dir"),
    *("schedule", "timezone", "interval", "listen"),
)
_LISTS = ("namespaces", "kinds", "show_labels", "expected_clusters")
_OTHER_VARIABLES = {
    "cluster": [f"{PREFIX}CLUSTER_NAME"],
    "namespaces": [f"{PREFIX}NAMESPACE"],
    "drift_age": ["KUBEAGENT_DRIFT_AGE"],
}
_FLAG_NAMES = {"cluster": "cluster-name", "namespaces": "namespace", "expected_clusters": "expect"}
_SINK_VARIABLES = {"slack": "SLACK_WEBHOOK_URL", "webhook": f"{PREFIX}WEBHOOK_URL"}
_PRINTABLE_KEY = re.compile(r"[A-Za-z_][-A-Za-z0-9_./]{0,39}")


class _Layers:
    """The merged values, and where each came from."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.folder = Path()
        self._file = "config"
        self._lines: dict[KeyPath, int] = {}
        self._origins: dict[KeyPath, str] = {}

    def add_file(self, text: Text) -> None:
        text.refuse_pasted_text()
        documents = list(yaml_documents(text, lines=self._lines))
        if not documents:
            log.warning("%s is empty, so the defaults apply", text.name)
        if len(documents) > 1:
            raise text.error(documents[1][0], "a second YAML document; a config has only one")
        for line, values in documents:
            if not isinstance(values, dict):
                raise text.error(line, "expected settings, written as `key: value` lines")
            self.values, self._file = values, text.name

    def override(self, key: str, value: Any, origin: str) -> None:
        self.values[key] = str(Path(value).absolute()) if key == "templates" else value
        self._origins[key,] = origin

    def add_variables(self) -> None:
        for key in Settings.__struct_fields__:
            names = [PREFIX + key.upper(), *_OTHER_VARIABLES.get(key, [])]
            name = next((name for name in names if os.environ.get(name, "").strip()), None)
            if name and key not in _NOT_VARIABLES:
                value = os.environ[name].strip()
                items = [item.strip() for item in value.split(",") if item.strip()]
                self.override(key, items if key in _LISTS else value, name)

    def add_default_sinks(self) -> None:
        sinks: list[dict[str, Any]] = []
        for sink_type, name in _SINK_VARIABLES.items():
            if os.environ.get(name, "").strip():
                self._origins["sinks", len(sinks)] = name
                sinks.append({"type": sink_type, "url": {"env": name}})
        self.values["sinks"] = sinks or [{"type": "stdout"}]

    def locate(self, path: KeyPath) -> str:
        prefixes = [path[:length] for length in range(len(path), 0, -1)]
        if origin := next(filter(None, map(self._origins.get, prefixes)), None):
            return origin
        line = next(filter(None, map(self._lines.get, prefixes)), 1)
        dotted = "".join(
            f"[{part}]"
            if isinstance(part, int)
            else "." + (part if _PRINTABLE_KEY.fullmatch(part) else "(name withheld)")
            for part in path
        )
        return f"{self._file}:{line}: {dotted.removeprefix('.')}"


def load_settings(config: str | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    layers = _Layers()
    if path := config or os.environ.get(f"{PREFIX}CONFIG"):
        layers.add_file(read_text(path, max_bytes=MAX_CONFIG_BYTES))
        layers.folder = Path(path).parent
    elif inline := os.environ.get(f"{PREFIX}CONFIG_YAML"):
        layers.add_file(Text(f"{PREFIX}CONFIG_YAML", inline.encode()))
    layers.add_variables()
    for key, value in (flags or {}).items():
        if value is not None and value != ():
            flag = "--" + _FLAG_NAMES.get(key, key.replace("_", "-"))
            layers.override(key, list(value) if isinstance(value, tuple) else value, flag)
    if not layers.values.get("sinks"):
        layers.add_default_sinks()
    sink_settings = {name: sink.settings_type for name, sink in SINK_TYPES.items()}
    builder = Builder(layers.locate, layers.folder, sink_settings)
    return _checked(builder.struct(Settings, layers.values), builder)


def _checked(settings: Settings, builder: Builder) -> Settings:
    """The rules that span several keys."""
    for index, kind in enumerate(settings.kinds):
        builder.choice(kind, KINDS, ("kinds", index))
        if not (settings.deep or KINDS[kind].plain):
            raise builder.mistake(("kinds", index), f"{kind} is read only with deep: true")
    if settings.state:
        try:
            parse_location(settings.state)
        except ValueError as error:
            raise builder.mistake(("state",), str(error)) from None
    _check_reasons(settings.notify_after, builder, ("notify_after",))
    sinks: dict[str, SinkSettings] = {}
    for index, sink in enumerate(settings.sinks):
        name, path = sink.name or sink.type, ("sinks", index)
        if name in sinks:
            raise builder.mistake(path, f"two sinks are named '{name}'; give each its own name")
        _check_reasons(sink.notify_after, builder, (*path, "notify_after"))
        for event in sink.events or ():
            if event == "digest" and SINK_TYPES[sink.type].tracks:
                raise builder.mistake((*path, "events"), f"{sink.type} cannot take the digest")
        sinks[name] = replace(
            sink,
            name=name,
            match=_checked_match(sink.match, settings, builder, (*path, "match")),
            exclude=_checked_match(sink.exclude, settings, builder, (*path, "exclude")),
            notify_after=settings.notify_after | sink.notify_after,
            show_labels=settings.show_labels + sink.show_labels,
            link=sink.link or settings.link,
        )
    namespaces = tuple(sorted(set(settings.namespaces)))
    return replace(settings, sinks=tuple(sinks.values()), namespaces=namespaces)


def _checked_match(
    match: Match | None, settings: Settings, builder: Builder, path: KeyPath
) -> Match | None:
    # An `exclude` without criteria would hold for everything.
    if match is None or match == Match():
        return None
    for index, kind in enumerate(match.kinds):
        builder.choice(kind, KINDS, (*path, "kinds", index))
    for key in ("namespaces", "names", "reasons", "projects"):
        if any("," in glob for glob in getattr(match, key)):
            raise builder.mistake((*path, key), "a comma is no separator here; write [a, b]")
    if {"stale", "blocked"} & set(match.reasons):
        raise builder.mistake((*path, "reasons"), "that is a state; choose states with `events`")
    _check_reasons(match.reasons, builder, (*path, "reasons"))
    if match.projects and not settings.deep:
        raise builder.mistake((*path, "projects"), "projects are read only with deep: true")
    return match


def _check_reasons(reasons: Iterable[str], builder: Builder, path: KeyPath) -> None:
    """Any reason may exist, so only a near miss of one of our own can be called a mistake."""
    known = {reason.lower(): reason for reason in OWN_REASONS}
    for reason in set(reasons) - set(OWN_REASONS):
        close = get_close_matches(reason.lower(), known, n=1, cutoff=0.92)
        if close and reason.isalnum():
            raise builder.mistake(
                path, f"unknown reason '{reason}'; did you mean '{known[close[0]]}'?"
            )


def unused_variables(settings: Settings) -> list[str]:
    """Variables that look as if they were meant for us, and have no effect."""
    known = {PREFIX + key.upper() for key in (*Settings.__struct_fields__, *_OTHER_KEYS)}
    known -= {PREFIX + key.upper() for key in _NOT_VARIABLES}
    known |= {name for names in _OTHER_VARIABLES.values() for name in names}
    secrets = [settings.heartbeat, settings.proxy]
    secrets += [secret for sink in settings.sinks for secret in sink.secrets()]
    known |= {secret.reference for secret in secrets if secret and secret.source == "env"}
    ours = (n for n in os.environ if n.startswith(PREFIX) or n in _SINK_VARIABLES.values())
    return sorted(name for name in ours if name not in known and os.environ[name])
