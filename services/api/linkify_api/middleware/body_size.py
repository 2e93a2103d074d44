"""How large a call's JSON body can be, from its schema, and a check of that which builds no objects.

Parsing and validation run on the event loop, and their cost follows the number of values, not of bytes.
"""

from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from linkify import limits

_BYTES_PER_CHARACTER = 12
"""Of an escaped surrogate pair."""
_BYTES_PER_VALUE = 100
"""Room for a field's name, indentation, and a number."""
_SPARE_BYTES = 2**16


class Size(NamedTuple):
    bytes: int
    values: int


@cache
def most_for(model: Any) -> Size:
    """With room to spare, so that a body a little too large is told which field is."""
    schema = TypeAdapter(model).json_schema()
    size = _most(schema, schema.get("$defs", {}))
    return Size(size.bytes + _SPARE_BYTES, size.values + limits.JSON_FIELDS)


def _most(schema: dict[str, Any], definitions: dict[str, Any]) -> Size:
    if "$ref" in schema:
        return _most(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return Size(*map(max, zip(*(_most(one, definitions) for one in schema["anyOf"]), strict=True)))
    if "properties" in schema:
        fields = [_most(one, definitions) for one in schema["properties"].values()]
        return Size(sum(one.bytes for one in fields), 1 + sum(one.values for one in fields))
    if "items" in schema:
        count, item = schema.get("maxItems", limits.PAGE_SIZE), _most(schema["items"], definitions)
        return Size(count * item.bytes, 1 + count * item.values)
    length = schema.get("maxLength", limits.URL_LENGTH) if schema.get("type") == "string" else 0
    return Size(_BYTES_PER_VALUE + _BYTES_PER_CHARACTER * length, 1)


def check_values(body: bytes, most: int) -> None:
    """Refuse JSON with more values than this, or with more fields, lists and objects than any call has."""
    if _is_within(body, most):
        return
    # Punctuation in strings does not count. A NUL means UTF-16 or UTF-32, where this would miss the escapes.
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if (
        b"\0" in body
        or unescaped.count(b'"') > 2 * (most + limits.JSON_FIELDS)
        or not _is_within(b"".join(unescaped.split(b'"')[::2]), most)
    ):
        raise HTTPException(
            413,
            f"This call takes at most {most:,} values, and {limits.JSON_FIELDS} fields, lists and objects.",
        )


def _is_within(text: bytes, most: int) -> bool:
    return text.count(b",") < most and sum(map(text.count, (b":", b"[", b"{"))) <= limits.JSON_FIELDS
