"""Logging for the services: plain for a person, or a JSON object a line, with the request's id."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
"""Of the request in hand or, in a combiner, of the one that last changed the scope."""


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            "request_id": request_id.get(),
            "error": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "fields", {}),
        }
        return orjson.dumps({name: value for name, value in line.items() if value is not None}).decode()


def log_to_stderr(form: str) -> None:
    """`json` logs each change and each run. `text` logs only what goes wrong."""
    handler = logging.StreamHandler()
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(JsonFormatter() if form == "json" else plain)
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("linkify_api", "linkify_combiner", "linkify_algorithms", "linkify.runtime"):
        logging.getLogger(package).setLevel(logging.INFO if form == "json" else logging.WARNING)
