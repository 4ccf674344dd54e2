"""Jinja2 in a sandbox. A user's template that fails never costs an alert."""

import json
from collections.abc import Callable
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reporter.errors import ReporterError
from reporter.logs import log
from reporter.render.styles import Style

if TYPE_CHECKING:
    import jinja2

MESSAGE_TEMPLATES = ("alert.j2", "event.j2", "digest.j2", "fleet.j2")
MAX_OUTPUT_CHARS = 32 * 1024**2
JSON = Style("json")


class TemplateError(ReporterError):
    pass


def bundled_text(name: str) -> str:
    return resources.files("reporter.templates").joinpath(name).read_text(encoding="utf-8")


def _json_string(value: Any) -> Any:
    """Escape text that a body template puts between its own quotes. `tojson` needs no more."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return json.dumps(value)[1:-1]
    return value


def _environment(read: Callable[[str], str | None], style: Style) -> "jinja2.Environment":
    # Most runs render nothing, and this takes as long to load as a thousand objects do to judge.
    import jinja2.sandbox

    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        loader=jinja2.FunctionLoader(read),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_json_string if style is JSON else None,
    )
    environment.filters.update(bold=style.bold, code=style.code, link=style.link)
    environment.policies["json.dumps_kwargs"] = {"default": str}  # An undefined name then says so.
    return environment


@cache
def bundled(style: Style) -> "jinja2.Environment":
    return _environment(bundled_text, style)


class Templates:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.failures: dict[str, str] = {}
        """By template, why it was given up. Each is warned of once."""
        self._compiled: dict[tuple[str, str], jinja2.Template] = {}
        self.overridden = {name for name in MESSAGE_TEMPLATES if self._read(name) is not None}

    def _read(self, name: str) -> str | None:
        if not self.folder or Path(name).name != name:
            return None
        try:
            data = (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError:
            return ""
        return data.decode(json.detect_encoding(data), errors="replace")

    def render(self, name: str, style: Style, variables: dict[str, Any]) -> str:
        variables = {"medium": style.name} | variables
        if name in self.overridden:
            source = f'{{% include "{name}" %}}'
            if text := self.try_render(name, source, style, variables, check=_not_empty):
                return text
        return bundled(style).get_template(name).render(variables).strip()

    def try_render(
        self,
        label: str,
        source: str,
        style: Style,
        variables: dict[str, Any],
        *,
        check: Callable[[str], object],
    ) -> str | None:
        """Render an operator's template, or warn and return None."""
        try:
            text = self._rendered(source, style, variables)
            check(text)
        except Exception as error:
            if label not in self.failures:
                self.failures[label] = _why(error)
                log.warning("template %s is not used: %s", label, self.failures[label])
            return None
        return text

    def _rendered(self, source: str, style: Style, variables: dict[str, Any]) -> str:
        if (source, style.name) not in self._compiled:
            self._compiled[source, style.name] = _environment(self._read, style).from_string(source)
        parts, size = [], 0
        for part in self._compiled[source, style.name].generate(variables):
            parts.append(part)
            if (size := size + len(part)) > MAX_OUTPUT_CHARS:
                raise TemplateError("its output has no end")
        # Lone surrogates, which a template can spell, cannot be sent as UTF-8.
        return "".join(parts).strip().encode(errors="replace").decode()


def _not_empty(text: str) -> None:
    if not text:
        raise TemplateError("it rendered nothing")


def _why(error: Exception) -> str:
    import jinja2

    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"syntax error on line {error.lineno}"
    if isinstance(error, TemplateError | jinja2.UndefinedError):
        return str(error)[:200]
    return f"it raised {type(error).__name__}"
