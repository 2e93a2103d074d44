"""Bulk uploads of votes, and imports of concepts, resources and links."""

from pydantic import Field

from linkify.schemas.base import Address, Request, Response, Slug, Title


class FileOptions(Request):
    vocabulary: Slug | None = None
    relation: Slug | None = None
    """The default is the vocabulary's."""
    base_url: Address | None = None
    """Put before ids that are neither a URL nor a known key."""
    one_of: bool = False
    """A vocabulary that this call creates is `one-of`; one that exists must be."""
    filename: Title | None = None
    """Names the file in messages."""


class UploadOptions(FileOptions):
    vocabulary: Slug
    create: bool = False
    """Add missing actors, resources, concepts and the vocabulary, within the caller's rights."""
    skip_unknown: bool = False
    """Leave out, and list, the rows with unknown names."""
    replace: bool = False
    """Swap all the votes and coverage in the scope of each actor in the file."""
    force: bool = False
    """Let `replace` drop more than half of an actor's votes."""


class ImportOptions(FileOptions):
    pass


class Counts(Response):
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0


class Skipped(Response):
    count: int
    names: list[str]
    """The first thousand."""


class Receipt(Response):
    """What an upload or an import did."""

    counts: dict[str, Counts]
    """By sort of thing: `votes`, `coverage`, `resources`, `concepts`, `actors`, `vocabularies`."""
    skipped: dict[str, Skipped] = Field(default_factory=dict)
    """Unknown `actors`, `resources` and `concepts` that were left out."""
    versions: dict[str, int]
    """For each scope, the version that includes this upload. Wait until `combined_version` reaches it."""
