"""Gathers the settings. A flag wins over a variable, and a variable over the config file."""

import os
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_origin

from reporter.config.cross_checks import completed, cross_check
from reporter.config.mistakes import ConfigError, Mistake, unknown_value
from reporter.config.settings import Settings, SinkSettings
from reporter.config.validation import Validation, alternatives, keys_of
from reporter.config.values import Secret
from reporter.documents.text import Text, read_text
from reporter.documents.yaml_reader import KeyPath, yaml_documents
from reporter.logs import log
from reporter.plain import is_plain_name
from reporter.sinks import SINK_TYPES, sink_class

MAX_CONFIG_BYTES = 4 * 1024**2
PREFIX = "DRIFT_REPORTER_"
_OTHER_KEYS = (
    *("config", "config_yaml", "log_level", "log_format", "service_account_dir"),
    *("schedule", "timezone", "interval", "listen"),
)
_OTHER_VARIABLES = {
    "cluster": [f"{PREFIX}CLUSTER_NAME"],
    "namespaces": [f"{PREFIX}NAMESPACE"],
    "drift_age": ["KUBEAGENT_DRIFT_AGE"],
}
_FLAG_NAMES = {"cluster": "cluster-name", "namespaces": "namespace", "expected_clusters": "expect"}
_SINK_VARIABLES = {"slack": "SLACK_WEBHOOK_URL", "webhook": f"{PREFIX}WEBHOOK_URL"}


def _fits_a_variable(wanted: Any) -> bool:
    """A variable holds one value or a comma-separated list, and never a mapping."""
    main = alternatives(wanted)[0]
    if get_origin(main) is tuple:
        return _fits_a_variable(get_args(main)[0])
    return main is Secret or not (get_origin(main) is dict or is_dataclass(main))


# By each key that a variable can set: the names to look for, in order.
_VARIABLES = {
    key: [PREFIX + key.upper(), *_OTHER_VARIABLES.get(key, [])]
    for key, wanted in keys_of(Settings).items()
    if _fits_a_variable(wanted)
}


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
        for key, names in _VARIABLES.items():
            if name := next((name for name in names if os.environ.get(name, "").strip()), None):
                is_list = get_origin(alternatives(keys_of(Settings)[key])[0]) is tuple
                value = os.environ[name].strip()
                items = [item.strip() for item in value.split(",") if item.strip()]
                self.override(key, items if is_list else value, name)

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
            else "." + (part if all(map(is_plain_name, part.split("/"))) else "(name withheld)")
            for part in path
        )
        return f"{self._file}:{line}: {dotted.removeprefix('.')}"


def load_settings(config: str | None = None, flags: Mapping[str, Any] | None = None) -> Settings:
    layers = _Layers()
    if path := config or os.environ.get(f"{PREFIX}CONFIG"):
        given_as = "--config" if config else f"{PREFIX}CONFIG (text goes in {PREFIX}CONFIG_YAML)"
        layers.add_file(read_text(path, max_bytes=MAX_CONFIG_BYTES, given_as=given_as))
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
    return completed(_validated(layers))


def _validated(layers: _Layers) -> Settings:
    validation, written = Validation(layers.locate, layers.folder), layers.values.pop("sinks")
    settings = validation.read(Settings, layers.values) or Settings()
    sinks = {
        index: sink
        for index, values in enumerate(written if isinstance(written, list) else [written])
        if (sink := _sink(validation, values, ("sinks", index)))
    }
    validation.kept_indexes["sinks",] = list(sinks)
    settings = replace(settings, sinks=tuple(sinks.values()))
    across = [Mistake(validation.as_written(path), fix) for path, fix in cross_check(settings)]
    if mistakes := dict.fromkeys(validation.mistakes + across):
        raise ConfigError([f"{layers.locate(path)}: {fix}" for path, fix in mistakes])
    return settings


def _sink(validation: Validation, values: Any, path: KeyPath) -> SinkSettings | None:
    if not isinstance(values, dict) or values.get("type") is None:
        fix = f"the key 'type' is missing; add one of {', '.join(SINK_TYPES)}"
        validation.mistakes.append(Mistake(path, fix))
        return None
    if (name := str(values["type"])) not in SINK_TYPES:
        validation.mistakes.append(Mistake((*path, "type"), unknown_value(name, SINK_TYPES)))
        return None
    # Of a sink that is wrong, the common keys can still be checked against the rest.
    common = {key: values.get(key) for key in keys_of(SinkSettings)}
    shared, wanted = validation.read(SinkSettings, common, path), sink_class(name).settings_type
    if shared and shared.shadow:
        # A sink in shadow never reads a secret, so anything can stand in for one that is left out.
        values = values | {
            key: values.get(key) or "unused" for key in wanted.secrets_needed(values)
        }
    return validation.read(wanted, values, path) or shared


def unused_variables(settings: Settings) -> list[str]:
    """Variables that look as if they were meant for us, and have no effect."""
    known = {PREFIX + key.upper() for key in _OTHER_KEYS}
    known |= {name for names in _VARIABLES.values() for name in names}
    secrets = [settings.heartbeat, settings.proxy, settings.metrics.pushgateway]
    secrets += [secret for sink in settings.sinks for secret in sink.secrets()]
    known |= {secret.reference for secret in secrets if secret and secret.source == "env"}
    ours = (n for n in os.environ if n.startswith(PREFIX) or n in _SINK_VARIABLES.values())
    return sorted(name for name in ours if name not in known and os.environ[name])
