"""Bulk uploads of votes, and imports of concepts, resources and links."""

from pydantic import Field

from linkify.schemas.base import Address, Request, Response, Slug, Title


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
    force: bool = Field(default=False, description="Let `replace` drop more than half of an actor's votes.")
    derived: bool = Field(
        default=False,
        description="The votes were worked out from the consensus. They order the review queue, stay out of the "
        "tensor, and bring no coverage.",
    )


class ImportOptions(FileOptions):
    pass


class Counts(Response):
    added: int = 0
    changed: int = 0
    removed: int = 0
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
        description="For each scope, the version that includes this upload. Wait until `combined_version` reaches"
        " it."
    )
