"""A JSON Schema of the config, for editors and the chart. `make schema` writes it.

It follows the builder, and must accept whatever that does. What needs a parser, such as a cron
expression, or spans several keys, is left to `check --offline`.
"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from reporter.config.builder import BOOLEANS, SECRET_SOURCES, alternatives
from reporter.config.settings import Settings, SinkSettings
from reporter.config.values import Secret, duration, positive_duration
from reporter.sinks import SINK_TYPES

Schema = dict[str, Any]

PREFIX = "config."
# YAML reads a name such as 2026 as a number.
_TEXT: Schema = {"type": ["string", "number"]}
_DURATION: Schema = {
    "if": {"const": 0},
    "else": {
        "type": "string",
        "pattern": r"^\s*[-+]?(0|([0-9.]+([mMuUµμnN]?[sS]|[dDhHmM]) ?)+)\s*$",
    },
    "description": "A duration with its unit, such as 30m, 1h30m or 2d.",
}
_WORDS = sorted({case(word) for word in BOOLEANS for case in (str.lower, str.title, str.upper)})
_SWITCH: Schema = {"enum": [True, False, 0, 1, *_WORDS]}
# No pattern or enum here: a validator prints the value that fails one.
_SECRET: Schema = {
    "type": ["string", "number", "object"],
    "properties": dict.fromkeys((*SECRET_SOURCES, "key"), _TEXT),
    "additionalProperties": False,
    "minProperties": 1,
    "description": "The secret, or {env: NAME}, {file: PATH} or {aws_secret: ID, key: KEY}.",
}


class _Definitions(dict[str, Schema]):
    def of(self, wanted: Any) -> Schema:
        main, *others = alternatives(wanted)
        origin, arguments = get_origin(main), get_args(main)
        if bool in others:
            return {"if": {"type": "boolean"}, "else": self.of(main)}
        if others:
            return {"if": {"type": "object"}, "then": self.of(others[-1]), "else": self.of(main)}
        if origin is Annotated:
            is_duration = arguments[1] in (duration, positive_duration)
            return self._named("Duration", _DURATION) if is_duration else _TEXT
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin is tuple:
            item = self.of(arguments[0])
            return {"if": {"type": "array"}, "then": {"items": item}, "else": item}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.of(arguments[1])}
        return self._plain(main)

    def _plain(self, wanted: Any) -> Schema:
        if wanted in (str, Path):
            return _TEXT
        if wanted is bool:
            return self._named("Switch", _SWITCH)
        if wanted is Secret:
            return self._named("Secret", _SECRET)
        if wanted is SinkSettings:
            return self._named("Sink", self._sink())
        return self._named(wanted.__name__, self.struct(wanted))

    def _named(self, name: str, schema: Schema) -> Schema:
        self[PREFIX + name] = schema
        return {"$ref": f"#/definitions/{PREFIX}{name}"}

    def _key(self, field: msgspec.structs.FieldInfo) -> Schema:
        # A key that is left empty has its default.
        schema = self.of(field.type)
        return schema if field.required else {"if": {"type": "null"}, "else": schema}

    def struct(self, struct: type[msgspec.Struct]) -> Schema:
        fields = msgspec.structs.fields(struct)
        required = [field.name for field in fields if field.required]
        return {
            "type": "object",
            "additionalProperties": False,
            "properties": {field.name: self._key(field) for field in fields},
        } | ({"required": required} if required else {})

    def _sink(self) -> Schema:
        """The common keys are described once, and each type only allows them."""
        common = self.struct(SinkSettings)["properties"] | {"type": {"enum": list(SINK_TYPES)}}
        cases = []
        for name, sink in SINK_TYPES.items():
            own = self.struct(sink.settings_type)
            own["properties"] |= dict.fromkeys(common, True)
            is_chosen = {"properties": {"type": {"const": name}}, "required": ["type"]}
            cases.append({"if": is_chosen, "then": own})
        return {"type": "object", "required": ["type"], "properties": common, "allOf": cases}


def config_schema() -> Schema:
    definitions = _Definitions()
    settings = definitions.of(Settings)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "drift-reporter config",
        "allOf": [settings],
        "definitions": dict(definitions),
    }


def with_config(chart: Schema) -> Schema:
    """The chart's schema, with its generated definitions brought up to date."""
    own = {name: one for name, one in chart["definitions"].items() if not name.startswith(PREFIX)}
    rest = {key: value for key, value in chart.items() if key != "definitions"}
    return rest | {"definitions": own | config_schema()["definitions"]}


def _write(config_file: Path, chart_file: Path) -> None:
    chart = with_config(json.loads(chart_file.read_bytes()))
    for file, schema in ((config_file, config_schema()), (chart_file, chart)):
        file.write_text(json.dumps(schema, indent=2) + "\n")


if __name__ == "__main__":
    _write(*map(Path, sys.argv[1:]))
