"""Which values of a document are secrets, going by what they are called."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from reporter.diff.paths import Path
from reporter.diff.secret_flags import password_indexes

# These match a name's words in lower case, joined by "_".
_SECRET = re.compile(
    r"pass(w(or)?d|phrase|code)|(secret|token|credential)(s|value)?\d*(_|$)|pass\d*$|webhook_url"
    r"|(api|access|auth|license|master|private|priv|secret|signing|encryption)_?key|^string_data$"
    r"|(^|_)(pass|pwd|pw|psk|creds|salt|dockerconfigjson)(_|$)|pwd$|_pat$"
)
# A mapping with such a name holds settings, so these count only for a single value.
_SECRET_IF_SCALAR = re.compile(
    r"(^|_)(auth|authorization|cookie|jwt)(_header)?$|_keys?(_base|_data|_?v?\d+)?$"
)
_REFERENCE = re.compile(
    r"(^|_)(refs?|from|names?|namespace|kind|type|paths?|file|dir|arn|(?<!webhook_)ur[il]|endpoint"
    r"|selector|class|store|provider|template|description|audience|stdin|mode|through|key_id"
    r"|ttl|seconds|timeout|expiry|expiration|lifetime|length|policy|enabled)$"
    r"|(existing|pull|tls|from)_secrets?$|(max|min)_\w*tokens$|(by|com|proxy_|cgi_|wsgi_|grpc_)pass$"
    r"|(topology|label|annotation|public|partition|cache)_keys?$"
)
# Charts name an entry of a Secret like this. A variable called TOKEN_KEY is a secret.
_ENTRY_NAME = re.compile(r"([pP]assword|[tT]oken|[uU]ser(name)?)Key$")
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


def _is_reference(name: str) -> bool:
    return bool(_REFERENCE.search(_words(name)) or _ENTRY_NAME.search(name))


@lru_cache(maxsize=4096)
def names_a_secret(name: str, *, scalar: bool = True) -> bool:
    words = _words(name)
    found = name == "KEY" or _SECRET.search(words) or (scalar and _SECRET_IF_SCALAR.search(words))
    is_sentence = len(name.split()) > 2
    return bool(found) and not (is_sentence or _is_reference(name))


def could_be_secret(value: Any) -> bool:
    return not _NO_SECRET.fullmatch(str(value))


def scalars(
    value: Any, path: Path = (), secret: bool = False, program: Sequence[Any] = ()
) -> Iterator[tuple[Path, Any, bool]]:
    """Each scalar with its path, and whether it is a secret. `program` is what takes a list."""
    if isinstance(value, dict):
        for key, child in value.items():
            is_secret = _holds_a_secret(value, key, inherited=secret)
            yield from scalars(child, (*path, key), is_secret, _program(value, key))
    elif isinstance(value, list):
        words = ["" if isinstance(one, dict | list) else one for one in (*program, *value)]
        passwords = {index - len(program) for index in password_indexes(words)}
        for index, (before, item) in enumerate(zip(["", *value], value, strict=False)):
            is_secret = secret or index in passwords or _is_secret_argument(before, item)
            yield from scalars(item, (*path, index), is_secret)
    else:
        yield path, value, secret and could_be_secret(value)


def _program(container: dict[str, Any], key: str) -> Sequence[Any]:
    """A container's `args` follow its `command`. Without one, its image is the best guess."""
    if key != "args":
        return ()
    if isinstance(command := container.get("command"), list):
        return command
    image = str(container.get("image")).rpartition("/")[2]
    return [command or re.split("[:@]", image)[0]]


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
        return not _is_reference(str(key))
    return names_a_secret(str(key), scalar=not isinstance(parent[key], dict | list))


def _is_secret_argument(before: Any, item: Any) -> bool:
    is_flag = isinstance(before, str) and _FLAG.fullmatch(before)
    return bool(is_flag) and names_a_secret(before) and not str(item).startswith("--")
