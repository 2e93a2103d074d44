"""Bulk uploads of votes, and imports of concepts, resources and links."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from linkify.schemas.base import ActorName, Address, Key, Request, Response, Slug, Title
from linkify.text import checked_encoding

Encoding = Annotated[str, Field(max_length=40), AfterValidator(checked_encoding)]


class FileOptions(Request):
    vocabulary: Slug | None = None
    relation: Slug | None = Field(default=None, description="The default is the vocabulary's.")
    base_url: Address | None = Field(
        default=None, description="Put before ids that are neither a URL nor a known key."
    )
    one_of: bool = Field(
        default=False, description="A vocabulary that this call creates is `one-of`; one that exists must be."
    )
    filename: Title | None = Field(default=None, description="Names the file in messages.")
    encoding: Encoding | None = Field(
        default=None, description="Of text files, such as cp1252. The default is told from each file."
    )
    dry_run: bool = Field(default=False, description="Do it all, report, and take it back.")
    force: bool = Field(
        default=False,
        description="Let it drop more than half of an actor's votes, or retire more than half of a work.",
    )


class UploadOptions(FileOptions):
    vocabulary: Slug
    create: bool = Field(
        default=False,
        description="Add missing actors, resources, concepts and the vocabulary, within the caller's rights.",
    )
    skip_unknown: bool = Field(default=False, description="Leave out, and list, the rows with unknown names.")
    replace: bool = Field(
        default=False, description="Swap all the votes and coverage in the scope of each actor in the file."
    )
    derived: bool = Field(
        default=False,
        description="The votes were worked out from the consensus. They order the review queue, stay out of the "
        "tensor, and bring no coverage.",
    )


class ImportOptions(FileOptions):
    format: Slug | None = Field(
        default=None, description="A name from `GET /formats`. The default is told from the content."
    )
    collection: Slug | None = Field(
        default=None, description="Where its resources go. The default is a book's slug, or the file's name."
    )
    actor: ActorName | None = Field(
        default=None,
        description="Whose votes its links are. An admin's book or standard speaks for the expert `authors`; else"
        " the caller.",
    )
    overwrite_edits: bool = Field(
        default=False, description="Let the file's values replace those that people have edited."
    )
    without_placement: bool = Field(
        default=False, description="Of a book, leave out what gives away an exercise's section or objective."
    )
    book: Title | None = Field(default=None, description="Which book, if the file holds several.")
    control: Title | None = Field(
        default=None, description="Of Label Studio's export, only the choices of the control with this name."
    )
    subtree: Key | None = Field(default=None, description="Of a standard, only this concept and its parts.")
    grade: Key | None = None
    leaves: bool = False


class Counts(Response):
    added: int = 0
    changed: int = 0
    removed: int = 0
    retired: int = 0
    unchanged: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: count + getattr(other, name) for name, count in self})


class Skipped(Response):
    count: int
    names: list[str] = Field(description="The first thousand.")


class Receipt(Response):
    """What an upload or an import did."""

    counts: dict[str, Counts] = Field(
        description="By sort of thing: `votes`, `coverage`, `resources`, `concepts`, `actors`, `vocabularies`."
    )
    skipped: dict[str, Skipped] = Field(
        default_factory=dict, description="Unknown `actors`, `resources` and `concepts` that were left out."
    )
    versions: dict[str, int] = Field(
        default_factory=dict,
        description="For each scope, the version that includes this upload. Wait until `combined_version` reaches"
        " it.",
    )
    dry_run: bool = False
    format: str | None = Field(default=None, description="What an imported file turned out to be.")
    vocabularies: list[str] = Field(default_factory=list)
    collections: list[str] = Field(default_factory=list, description="Those that an import made or updated.")
    titles: dict[str, dict[str, str]] = Field(
        default_factory=dict,
        description="Of an import's `vocabularies` and `collections`, the titles by name.",
    )
    notes: list[str] = Field(default_factory=list)
    upload: int | None = Field(
        default=None, description="The number by which it can be undone, unless it said nothing."
    )

    def lines(self) -> list[str]:
        return [
            f"{things}: " + ", ".join(f"{count:,} {what}" for what, count in counts if count)
            for things, counts in self.counts.items()
            if any(count for _, count in counts)
        ]


class PastUpload(Response):
    id: int
    at: datetime
    creator: str
    filename: str | None
    summary: str
