"""pydantic's JSON Schema of the config, for editors and the chart. `make schema` writes it."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from reporter.config.settings import Settings
from reporter.config.validation import adapter
from reporter.sinks import SINK_TYPES, sink_class

Schema = dict[str, Any]

PREFIX = "config."
_WORDS = ("true", "false", "yes", "no", "on", "off", "1", "0")
_TRUE = {case(word) for word in _WORDS[::2] for case in (str.lower, str.title, str.upper)}
_IN_SHADOW = {"properties": {"shadow": {"enum": [True, 1, *sorted(_TRUE)]}}, "required": ["shadow"]}


class _AsPeopleWriteYaml(GenerateJsonSchema):
    """With `if` in place of `anyOf`, whose errors list every branch and name no key."""

    def str_schema(self, schema: Any) -> Schema:
        return {"type": ["string", "number"]}

    def bool_schema(self, schema: Any) -> Schema:
        words = {case(word) for word in _WORDS for case in (str.lower, str.title, str.upper)}
        return {"enum": [True, False, 0, 1, *sorted(words)]}

    def tuple_schema(self, schema: Any) -> Schema:
        item = self.generate_inner(schema["items_schema"][0])
        return {"if": {"type": "array"}, "then": {"items": item}, "else": item}

    def tagged_union_schema(self, schema: Any) -> Schema:
        plain, mapping = map(self.generate_inner, schema["choices"].values())
        return {"if": {"type": "object"}, "then": mapping, "else": plain}

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        return {"if": {"type": "null"}, "else": self.generate_inner(schema["schema"])}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def config_schema() -> Schema:
    sections: dict[str, Any] = {name: sink_class(name).settings_type for name in SINK_TYPES}
    sections[""] = Settings
    references, generated = TypeAdapter.json_schemas(
        [(name, "validation", adapter(section)) for name, section in sections.items()],
        ref_template=f"#/definitions/{PREFIX}{{model}}",
        schema_generator=_AsPeopleWriteYaml,
    )
    definitions = {PREFIX + name: one for name, one in generated["$defs"].items()}
    # The common keys are described once, and each type only allows them.
    common = definitions[f"{PREFIX}SinkSettings"]["properties"]
    for sink in map(sink_class, SINK_TYPES):
        own = definitions[PREFIX + sink.settings_type.__name__]
        own["properties"] = own["properties"] | dict.fromkeys(common, True)
        secrets = set(sink.settings_type.secrets_needed({})).intersection(own["required"])
        if secrets:
            own["required"] = [key for key in own["required"] if key not in secrets]
            own |= {"if": _IN_SHADOW, "else": {"required": sorted(secrets)}}
    definitions[f"{PREFIX}Sink"] = {
        "type": "object",
        "required": ["type"],
        "properties": common | {"type": {"enum": list(SINK_TYPES)}},
        "allOf": [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": references[name, "validation"],
            }
            for name in SINK_TYPES
        ],
    }
    sinks = definitions[f"{PREFIX}Settings"]["properties"]["sinks"]["else"]
    sinks["then"]["items"] = sinks["else"] = {"$ref": f"#/definitions/{PREFIX}Sink"}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "drift-reporter config",
        "allOf": [references["", "validation"]],
        "definitions": definitions,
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
