"""Field types and base classes that the schemas share."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from linkify import limits

T = TypeVar("T")

ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
NO_NUL = r"^[^\x00]*$"
SLUG = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"
# Crowd exports name workers by number, e-mail address or full name. A slash, or a name of dots
# alone, would break `/actors/NAME`.
ACTOR_NAME = r"^\.*[^\x00-\x1f\x7f/.][^\x00-\x1f\x7f/]*$"

Id = Annotated[int, Field(ge=1, le=2**53)]
Fraction = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Slug = Annotated[str, StringConstraints(pattern=SLUG, max_length=limits.NAME_LENGTH)]
ActorName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_LENGTH, pattern=ACTOR_NAME)
]
Key = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.KEY_LENGTH, pattern=ONE_LINE),
]
Title = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TITLE_LENGTH, pattern=NO_NUL),
]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH, pattern=NO_NUL)]
ReasonText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.REASON_LENGTH, pattern=NO_NUL)
]
Address = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.URL_LENGTH, pattern=ONE_LINE),
]
ActorKind = Literal["person", "algorithm", "site"]


class Request(BaseModel):
    """What a caller sends. A misspelt field is an error, not something to ignore."""

    model_config = ConfigDict(extra="forbid")


class Response(BaseModel):
    """What the server answers. Unknown fields are ignored, so an older client reads a newer server."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[Any, Any]]) -> list[Self]:
        return [cls.model_validate(dict(row)) for row in rows]


class Change(Request):
    """A partial update."""

    def changes(self, *clearable: str) -> dict[str, Any]:
        """The fields that were sent. Null empties the clearable ones and leaves the others as they are."""
        sent = self.model_dump(exclude_unset=True)
        return {name: value for name, value in sent.items() if value is not None or name in clearable}


def example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Page(Response, Generic[T]):
    items: list[T]
    next: str | None = Field(
        default=None, description="Pass it as `after` for the next page. Null on the last page."
    )


class Problem(Response):
    """An error, as RFC 9457 lays it out."""

    model_config = example(
        type="urn:linkify:problem:not-found",
        title="Not Found",
        status=404,
        detail="No vocabulary is named 'phyics'.",
    )
    type: str
    title: str
    status: int
    detail: str
