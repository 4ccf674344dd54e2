"""The keys that the sinks of all forges take."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from reporter.config.settings import SinkSettings
from reporter.config.values import ConfigPath, Secret
from reporter.sinks.forges.repositories import plain_url


def _forge_url(text: str) -> str:
    if not plain_url(text).startswith("http") or any(one in text for one in "@?#"):
        raise ValueError("write the forge's address, such as https://git.example.com")
    return text.strip().rstrip("/")


def _repository_glob(text: str) -> str:
    if any(one in text for one in ":@, ") or not ("/" in text.strip("/") or "*" in text):
        raise ValueError("write a path without the host, such as acme/shop or acme/*")
    return text.strip("/").removesuffix(".git")


ForgeUrl = Annotated[str, AfterValidator(_forge_url)]


@dataclass(frozen=True, kw_only=True)
class ForgeSettings(SinkSettings):
    url: ForgeUrl
    token: Secret | None
    repositories: tuple[Annotated[str, AfterValidator(_repository_glob)], ...]
    status: bool = True
    comment: bool = True
    ca_file: ConfigPath | None = None

    def __post_init__(self) -> None:
        if not self.repositories:
            raise ValueError("`repositories` is empty; write those to post to, such as acme/*")
        if not (self.status or self.comment):
            raise ValueError("with `status` and `comment` both off, it would post nothing")
        for key in ("events", "remind_every", "fallback"):
            if getattr(self, key):
                raise ValueError(f"a forge takes no `{key}`, as it posts on commits and not alerts")
