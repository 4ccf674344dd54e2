"""A message's text, laid out in Block Kit."""

from typing import Any

from slack_sdk.models.blocks import (
    Block,
    ContextBlock,
    HeaderBlock,
    MarkdownTextObject,
    PlainTextObject,
    SectionBlock,
)

HEADER_CHARS = 150
SECTION_CHARS = 3000
_INDENT = "\n    "


def blocks(text: str, *, by_entry: bool) -> list[dict[str, Any]]:
    """`by_entry` is for the bundled alert. Of any other text, only the title is known."""
    laid_out: list[Block] = []
    title, _, body = text.partition("\n")
    if body.strip() and len(title) <= HEADER_CHARS and "<" not in title:
        laid_out.append(HeaderBlock(text=PlainTextObject(text=title)))
        text = body
    for part in text.split("\n\n") if by_entry else [text]:
        entry, _, small_print = part.rpartition(_INDENT)
        if by_entry and entry and len(small_print) <= SECTION_CHARS:
            # On a phone, an indented line wraps under the mark, so the indent only gets in the way.
            laid_out += _sections(entry.replace(_INDENT, "\n"))
            laid_out.append(ContextBlock(elements=[_markdown(small_print)]))
        else:
            laid_out += _sections(part)
    return [block.to_dict() for block in laid_out]


def with_note(message: dict[str, Any], note: str) -> dict[str, Any]:
    noted = message | {"text": f"{note}\n{message['text']}"}
    if "blocks" in message:
        noted["blocks"] = [ContextBlock(elements=[_markdown(note)]).to_dict(), *message["blocks"]]
    return noted


def _sections(text: str) -> list[Block]:
    sections: list[Block] = []
    while text := text.strip():
        head = text[:SECTION_CHARS]
        if len(text) > SECTION_CHARS:
            head = head.rpartition("\n\n")[0] or head.rpartition("\n")[0] or head
        sections.append(SectionBlock(text=_markdown(head)))
        text = text[len(head) :]
    return sections


def _markdown(text: str) -> MarkdownTextObject:
    # Verbatim, or Slack would make links and mentions of what only looks like them.
    return MarkdownTextObject(text=text, verbatim=True)
