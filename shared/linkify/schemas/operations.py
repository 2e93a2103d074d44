"""What admins run the service with: the audit log and webhooks."""

from datetime import datetime

from pydantic import Field

from linkify.schemas.base import Address, Key, Request, Response, example


class AuditEntry(Response):
    id: int
    at: datetime
    actor: str
    action: str = Field(description="The operation's id in the API's docs.")
    path: str
    body: str | None = Field(description="The first 2,000 characters, if it was JSON.")
    status: int | None = Field(description="Null if the server stopped before it answered.")
    request_id: str | None


class NewWebhook(Request):
    model_config = example(url="https://example.org/hooks/linkify", scope="about:arithmetic")
    url: Address
    scope: Key | None = Field(default=None, description="Without it, every scope.")


class Webhook(Response):
    id: int
    url: str
    scope: str | None
    created_at: datetime
    last_error: str | None = Field(description="Of the last try, if that failed.")


class IssuedWebhook(Webhook):
    secret: str = Field(description="Signs the calls. Shown this once.")
