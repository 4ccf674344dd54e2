"""Slack's three requests, and what its error words mean.

slack-sdk's clients follow a redirect as a GET and report success, so they are not used.
"""

import re
from typing import Any, NoReturn
from urllib.parse import urlencode

import msgspec

from reporter.errors import RejectedError, ReporterError, TransientError
from reporter.sinks.http import Endpoint
from reporter.transport.client import REJECTING_STATUSES, Reply
from reporter.transport.deadline import Deadline
from reporter.transport.retry import raise_if_transient, retry_after_seconds

_TRANSIENT = """rollup_error ratelimited rate_limited service_unavailable fatal_error
    request_timeout internal_error"""
_PAYLOAD = """invalid_payload no_text too_many_attachments invalid_blocks invalid_blocks_format
    msg_blocks_too_long msg_too_long"""
_LOST_PARENT = """message_not_found thread_not_found cannot_reply_to_message
    restricted_action_thread_locked restricted_action_non_threadable_channel"""
_DESTINATION = """channel_not_found channel_is_archived action_prohibited not_in_channel is_archived
    posting_to_general_channel_denied restricted_action restricted_action_read_only_channel
    restricted_action_thread_only_channel ekm_access_denied team_not_found no_permission"""
_CREDENTIAL = """invalid_token no_service no_service_id no_active_hooks no_team team_disabled
    not_authed token_revoked token_expired account_inactive missing_scope invalid_auth"""
_ERROR_WORD = re.compile(r"[a-z]{2,20}(?:_[a-z0-9]{1,20}){1,6}|accesslimited")
_JSON = {"Content-Type": "application/json;charset=utf-8"}
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class LostParentError(ReporterError):
    pass


class ChannelError(ReporterError):
    def __init__(self, word: str) -> None:
        super().__init__(
            f"Slack answered {word}; check that the channel exists and the app may post there"
        )
        self.word = word


def post_to_webhook(endpoint: Endpoint, message: dict[str, Any], deadline: Deadline) -> None:
    reply = endpoint.request(msgspec.json.encode(message), deadline, _JSON)
    word = reply.body.decode(errors="replace").strip()
    if reply.status != 200 or word != "ok":
        _fail(reply, word)


def post_as_bot(endpoint: Endpoint, message: dict[str, Any], deadline: Deadline) -> str | None:
    """Returns the channel id and timestamp that replies need."""
    body = msgspec.json.encode(message)
    answer = _answer(endpoint.request(body, deadline, _JSON, path="/chat.postMessage"))
    thread = f"{answer.get('channel')} {answer.get('ts')}"
    return thread if re.fullmatch(r"\w{1,32} [0-9.]{1,32}", thread) else None


def reactors(endpoint: Endpoint, thread: str, reaction: str, deadline: Deadline) -> list[str]:
    """Needs the scope reactions:read. A message that is gone has no reactions."""
    channel, _, timestamp = thread.partition(" ")
    form = urlencode({"channel": channel, "timestamp": timestamp, "full": 1}).encode()
    try:
        message = _answer(endpoint.request(form, deadline, _FORM, path="/reactions.get"))["message"]
    except LostParentError:
        return []
    # A skin tone follows the name, as in +1::skin-tone-2.
    found = (one for one in message.get("reactions", ()) if one["name"].split("::")[0] == reaction)
    return [user for one in found for user in one["users"] if re.fullmatch(r"[A-Z0-9]{1,32}", user)]


def _answer(reply: Reply) -> dict[str, Any]:
    try:
        answer = msgspec.json.decode(reply.body, type=dict[str, Any])
    except ValueError:
        answer = {}
    if reply.status != 200 or not answer.get("ok"):
        _fail(reply, str(answer.get("error")))
    return answer


def _fail(reply: Reply, word: str) -> NoReturn:
    said = f"Slack answered {word}"
    if word in _TRANSIENT.split():
        wait = retry_after_seconds(reply.headers)
        raise TransientError(said, retry_after=wait, may_have_arrived=word == "fatal_error")
    if word in _PAYLOAD.split():
        raise RejectedError(said)
    if word in _LOST_PARENT.split():
        raise LostParentError(said)
    if word in _DESTINATION.split():
        raise ChannelError(word)
    if word in _CREDENTIAL.split():
        raise ReporterError(f"{said}; the webhook URL or token needs replacing")
    # Slack has many more words than these. Only text of their shape is repeated.
    if _ERROR_WORD.fullmatch(word):
        raise_if_transient(f"{reply} ({word})", reply.status, reply.headers)
        raise ReporterError(said)
    # Only Slack's own word shows that the message is at fault. Otherwise keep it.
    if reply.status in REJECTING_STATUSES:
        raise ReporterError(str(reply))
    reply.check()
    raise ReporterError(f"{reply.peer} did not answer as Slack does; check the URL")
