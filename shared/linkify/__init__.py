"""What Linkify's services and its users share: schemas, the client, the tensor format and file readers."""

from typing import TYPE_CHECKING, Any

from linkify.errors import (
    ApiError,
    CombineError,
    InputError,
    JobError,
    LimitError,
    LinkifyError,
    UnreachableError,
)

if TYPE_CHECKING:
    from linkify.client import Client

__all__ = [
    "ApiError",
    "Client",
    "CombineError",
    "InputError",
    "JobError",
    "LimitError",
    "LinkifyError",
    "UnreachableError",
]


def __getattr__(name: str) -> Any:
    if name == "Client":  # On first use, so that offline work does not wait for httpx.
        from linkify.client import Client

        return Client
    raise AttributeError(f"module 'linkify' has no attribute {name!r}")
