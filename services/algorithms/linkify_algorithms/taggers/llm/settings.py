"""The variables `LINKIFY_LLM_*`. A job's parameters cannot change where texts go, or raise the budget."""

from typing import Self

import httpx
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from linkify.errors import InputError

PREFIX = "LINKIFY_LLM_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, str_strip_whitespace=True)

    url: str = Field(repr=False)
    model: str
    key: SecretStr = SecretStr("")
    budget: int = Field(default=1_000_000, ge=0)
    """The most tokens, sent and received, that one run may use."""
    reply_tokens: int = Field(default=2000, ge=1)
    text_length: int = Field(default=12_000, ge=200)
    at_once: int = Field(default=4, ge=1, le=64)
    timeout: float = Field(default=120, gt=0, le=3600)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise ValueError("it must look like https://HOST/v1")
        if parsed.userinfo:
            raise ValueError(f"it may hold no password; give the key in {PREFIX}KEY")
        return url

    @field_validator("key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        if not (key.get_secret_value().isascii() and key.get_secret_value().isprintable()):
            raise ValueError("it holds characters that no key has")
        return key

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
        # Raised outside the handler, because pydantic's error holds the values, and so the key.
        name = PREFIX + str(first["loc"][0]).upper()
        if first["type"] == "missing":
            raise InputError(
                f"{name} is not set; `llm` runs only once an admin has set {PREFIX}URL and {PREFIX}MODEL, "
                "for the command or for the worker that runs its job"
            )
        raise InputError(f"{name}: {first['msg'].removeprefix('Value error, ')}")

    @property
    def address(self) -> httpx.URL:
        """Where requests go. A query in the URL is kept, as some services name their version there."""
        base = httpx.URL(self.url)
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        return base.copy_with(path=f"{path}/chat/completions")

    @property
    def host(self) -> str:
        """All that messages show of the URL, since its path or query may hold a secret."""
        return self.address.netloc.decode()
