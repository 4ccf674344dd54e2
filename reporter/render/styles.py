"""How each destination shows emphasis, and what must be escaped for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Style:
    name: str
    escape: Callable[[str], str] = str
    bold: Callable[[str], str] = str
    code: Callable[[str], str] = str
    link: Callable[[str, str | None], str] = lambda text, url: f"{text} ({url})" if url else text

    def escaped(self, value: Any) -> Any:
        """Escape before rendering, so that no template can forget to."""
        if self.escape is str:
            return value
        if isinstance(value, str):
            return self.escape(value)
        if isinstance(value, dict):
            return {self.escaped(key): self.escaped(item) for key, item in value.items()}
        return [self.escaped(item) for item in value] if isinstance(value, list) else value


def _without_backticks(text: str) -> str:
    # A code span has no escape for a backtick, which would end it. Its look-alike means nothing to
    # a shell, where an apostrophe would end a command's quoting.
    return text.replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")


def _escape_slack(text: str) -> str:
    return _without_backticks(text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def _defuse(text: str) -> str:
    """Break up mentions, tags and Markdown links, for services that have no escape syntax."""
    return re.sub(r"[@<\]]", lambda found: found[0] + _ZERO_WIDTH_SPACE, text)


PLAIN = Style("text")
FOREIGN_CHAT = Style("apprise", _defuse)
# A forge's comment has every name in a code span, where it mentions nobody.
MARKDOWN = Style("markdown", _without_backticks)
SLACK = Style(
    "slack",
    _escape_slack,
    bold=lambda text: f"*{text}*",
    code=lambda text: f"`{text}`",
    link=lambda text, url: f"<{url}|{text}>" if url else text,
)
