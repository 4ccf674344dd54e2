"""Which values of a document are secrets, going by what they are called."""

import re
from collections.abc import Iterator
from typing import Any

from reporter.diff.paths import Path

# These match a name's words in lower case, joined by "_".
_SECRET = re.compile(
    r"passw(or)?d|passphrase|(secret|token|credential)s?\d*(_|$)|(api|access|private|secret)_?key"
    r"|(^|_)(pwd|pw|psk|creds|salt|dockerconfigjson)(_|$)|pass(_?\d+)?$|webhook_url|^string_data$"
)
# A mapping with such a name holds settings, so these count only for a single value.
_SECRET_IF_SCALAR = re.compile(r"(^|_)(auth|authorization|cookie)$|_key(_base|_data|_?\d+)?$")
_REFERENCE = re.compile(
    r"(^|_)(refs?|from|names?|namespace|kind|type|paths?|file|dir|arn|(?<!webhook_)ur[il]|endpoint"
    r"|selector|class|store|provider|template|description|audience|header|user(name)?|stdin|mode"
    r"|ttl|seconds|timeout|expiry|expiration|lifetime|length|policy|enabled|key_id)$"
    r"|^(existing|max|min)_|(pull|tls|from)_secrets?$|(by|com|proxy_|cgi_|wsgi_|grpc_)pass$"
    r"|(topology|label|annotation|public|partition|cache|password|token|user(name)?)_keys?$"
)
# A switch, or a variable that is expanded later.
_NO_SECRET = re.compile(r"|true|false|null|none|\$\(\w+\)|\$\{\w+\}", re.IGNORECASE)
# Beside one of these fields, a key only says which entry of a Secret is meant.
_SELECTS_AN_ENTRY = {
    "key": {"name", "secretName", "path"},
    "secretKey": {"remoteRef", "secretName"},
}
_FLAG = re.compile(r"--?[\w.-]+")


def _words(name: str) -> str:
    # The domain before the slash of an annotation says nothing of its value.
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name.rpartition("/")[2])
    return "_".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def names_a_secret(name: str, *, scalar: bool = True) -> bool:
    words = _words(name)
    found = _SECRET.search(words) or (scalar and _SECRET_IF_SCALAR.search(words))
    is_sentence = len(name.split()) > 2
    return bool(found) and not (is_sentence or _REFERENCE.search(words))


def could_be_secret(value: Any) -> bool:
    return not _NO_SECRET.fullmatch(str(value))


def scalars(value: Any, path: Path = (), secret: bool = False) -> Iterator[tuple[Path, Any, bool]]:
    """Each scalar with its path, and whether it is a secret."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from scalars(child, (*path, key), _holds_a_secret(value, key, inherited=secret))
    elif isinstance(value, list):
        for index, (before, item) in enumerate(zip(["", *value], value, strict=False)):
            yield from scalars(item, (*path, index), secret or _is_secret_argument(before, item))
    else:
        yield path, value, secret and could_be_secret(value)


def _holds_a_secret(parent: dict[str, Any], key: str, *, inherited: bool) -> bool:
    if key in ("value", "values", "default", "defaultValue"):
        # A variable, a Helm parameter, a header or a JSON patch.
        names = (parent.get(field) for field in ("name", "key", "path"))
        return inherited or any(isinstance(name, str) and names_a_secret(name) for name in names)
    if key == "data" and parent.get("kind") == "Secret":
        return True
    if parent.keys() & _SELECTS_AN_ENTRY.get(key, set()):
        return False
    if inherited:
        return not _REFERENCE.search(_words(str(key)))
    return names_a_secret(str(key), scalar=not isinstance(parent[key], dict | list))


def _is_secret_argument(before: Any, item: Any) -> bool:
    is_flag = isinstance(before, str) and _FLAG.fullmatch(before)
    return bool(is_flag) and names_a_secret(before) and not str(item).startswith("--")
