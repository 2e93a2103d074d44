"""The API's settings. Each is read from the environment as `LINKIFY_<NAME>`."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, HttpUrl, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _origins(given: str | list[str]) -> list[str]:
    origins = [
        origin.rstrip("/").lower()
        for origin in (given.replace(",", " ").split() if isinstance(given, str) else given)
    ]
    for origin in origins:
        if not re.fullmatch(r"\*|https?://[^/*]+", origin):
            raise ValueError(f"{origin!r} is no origin, such as https://example.org")
    return origins


class ApiSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LINKIFY_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Path("linkify-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    admin_key: SecretStr | None = Field(default=None, min_length=32)
    combiner_key: SecretStr | None = Field(default=None, min_length=32)
    worker_key: SecretStr | None = Field(default=None, min_length=32)
    public_url: HttpUrl | None = None
    anonymous_reading: bool = False
    anonymous_max_age: int = Field(default=0, ge=0, le=86_400)
    allowed_origins: Annotated[list[str], NoDecode, BeforeValidator(_origins)] = Field(default_factory=list)
    rate_limit: float = Field(default=5_000, gt=0)
    trusted_proxies: str = "127.0.0.1,::1"
    webhooks_to_private: bool = False
    link_after_import: float = Field(default=60, ge=0, le=86_400)
    history_days: float = Field(default=30, ge=0)

    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return f"sqlite:///{self.sqlite_file}"

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir.resolve() / "linkify.db"
