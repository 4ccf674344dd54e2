"""Finds passwords in command lines, after flags such as `-p` whose names do not tell."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

Span = tuple[int, int]

_GAP = r"(?:[ \t]|\\\r?\n)++"
_THEN = rf"(?:=|{_GAP}(?!-))?"
# A quote that a space or a comma follows opens nothing: it closes one around the whole command.
_VALUE = r"""((?:"(?![\s,])[^"\n]*"|'(?![\s,])[^'\n]*'|["'](?=\w)|\\.|[^\s"'`])++)"""
_REST_OF_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|\\\r?\n|[^\n;|&]|&(?=\w))*+""")

# The same letter is a port or a switch elsewhere, so each flag counts only for its programs.
_PASSWORD_FLAGS = {
    # After a space, MySQL's clients ask for the password, and the next word is a database.
    r"mysql(?!d\b)[a-z]*|mariadb(?:-[a-z]+)?|7z[ar]?": "-p",
    rf"sshpass(?={_GAP}-p)|mongo(?!d\b|s\b)[a-z]*|cqlsh|cypher-shell|rabbitmqadmin": f"-p{_THEN}",
    rf"(?:docker|podman|buildah|skopeo|oras|registry|auth|az|acr|cf|oc){_GAP}login": f"-p{_THEN}",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub|(?:un)?zip": f"-P{_THEN}",
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": f"-a{_THEN}",
    r"ldap[a-z]+": f"-w{_THEN}",
}
_USER_FLAG = rf"(?:--(?:proxy-)?user(?:=|{_GAP})|-[uU]{_THEN})"
# These take NAME:PASSWORD, or NAME%PASSWORD. curl's switches are often written together.
_LOGIN_FLAGS = {
    r"curl": rf"(?:{_USER_FLAG}|-[fsSLkviI]+u{_THEN})",
    r"etcdctl|smbclient": _USER_FLAG,
    r"https?|xh": f"-a{_THEN}",
}
_ANY_FLAG = re.compile(r"(?<![\w-])(?:-[pPaUw]|-[fsSLkviI]*u|--(?:proxy-)?user)")
_ANY_USER_FLAG = re.compile(rf"(?<!\S)(?:--user(?:=|{_GAP})|-u{_GAP}){_VALUE}")
_LOGIN = re.compile(r"([^:]*):(?!//)(.*)|([^%]*)%(.+)")
# For a program that we do not know, `-u` can also precede user:group, host:port or a date's format.
_NO_LOGIN = re.compile(r"([^:]*):(\1|\d+(/.*)?|root|nobody|nogroup|users|staff|)|[^:]*|\+.*")
_PORTS = re.compile(r"[\d.]+(:\d+)+(/\w+)?")
_EXPANDED_LATER = re.compile(r"\$[A-Z_][A-Z\d_]*|\$\{\w+\}|\$\(.*")


def may_hold_passwords(text: str) -> bool:
    """A quick test, which spares most texts the rest."""
    return bool(_ANY_FLAG.search(text))


def passwords_in(text: str) -> Iterator[Span]:
    if not may_hold_passwords(text):
        return
    values = [one for one in _values(text, _PASSWORD_FLAGS) if not _PORTS.fullmatch(text, *one)]
    logins = list(_values(text, _LOGIN_FLAGS))
    guessed = (_unquoted(text, found.span(1)) for found in _ANY_USER_FLAG.finditer(text))
    logins += [one for one in guessed if not _NO_LOGIN.fullmatch(text, *one)]
    values += filter(None, (_password_of(text, login) for login in logins))
    yield from (one for one in values if not _EXPANDED_LATER.fullmatch(text, *one))


def password_indexes(arguments: Sequence[object]) -> set[int]:
    """For a command that is a list. An argument that is a whole script counts as one word."""
    words = [re.sub(r"""[\s"'`;|&\\]""", "_", str(one)) or "_" for one in arguments]
    ends = list(accumulate(len(word) + 1 for word in words))
    return {bisect_right(ends, start) for start, _ in passwords_in(" ".join(words))}


def _values(text: str, flags: dict[str, str]) -> Iterator[Span]:
    for programs, flag in flags.items():
        end = 0
        # A name at the end of any other path than bin/ is a folder, as in /var/lib/mysql.
        for program in re.finditer(rf"(?:(?<![\w./-])|(?<=bin/))(?:{programs})(?=\s)", text):
            if program.start() < end or not (rest := _REST_OF_COMMAND.match(text, program.end())):
                continue
            end = rest.end()
            after_flag = re.compile(rf"(?<=\s){flag}{_VALUE}")
            for found in after_flag.finditer(text, program.end(), end):
                yield _unquoted(text, found.span(1))
                # A later `-p` belongs to the command that sshpass runs.
                if program[0] == "sshpass":
                    break


def _password_of(text: str, login: Span) -> Span | None:
    if not (found := _LOGIN.fullmatch(text, *login)):
        return None
    if found[4]:
        return _unquoted(text, found.span(4))
    # Some APIs take their key as the name, with no password.
    return _unquoted(text, found.span(2 if found[2] else 1))


def _unquoted(text: str, span: Span) -> Span:
    start, end = span
    is_quoted = end - start > 1 and text[start] in "\"'" and text[start] == text[end - 1]
    return (start + 1, end - 1) if is_quoted else span
