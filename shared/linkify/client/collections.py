"""Collections of resources. Imports make them."""

from collections.abc import Iterator, Sequence

from linkify.client.crud import Listing
from linkify.client.session import Session, checked, path
from linkify.schemas.collections import Alignment, AlignmentChange, Collection, CollectionChange
from linkify.schemas.nodes import Resource
from linkify.schemas.scopes import TableFormat


class Collections(Listing[Collection]):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "collections", Collection)

    def resources(self, name: str, limit: int | None = None) -> Iterator[Resource]:
        """Its live resources, in order."""
        return self._session.pages(Resource, "resources", {"collection": name}, limit)

    def export(self, name: str, format: TableFormat = "csv") -> bytes:
        """The same as a table with the columns url, key, title, kind and text."""
        where = path("collections", name, "export")
        return self._session.send("GET", where, {"format": format}, slow=True).content

    def rename(self, name: str, new_name: str) -> Collection:
        body = checked(CollectionChange, name=new_name)
        return self._session.call(Collection, "PATCH", path("collections", name), json=body, repeatable=False)

    def delete(self, name: str) -> None:
        """Its resources stay."""
        self._session.send("DELETE", path("collections", name), repeatable=False, slow=True)

    def alignments(self, name: str) -> Iterator[Alignment]:
        return self._session.pages(Alignment, path("collections", name, "alignments"), {}, None)

    def align(self, name: str, vocabulary: str, within: Sequence[str] = ()) -> Alignment:
        """Store the grades or strands of a vocabulary that the collection is meant for. None means all."""
        body = checked(AlignmentChange, within=[within] if isinstance(within, str) else [*within])
        return self._session.call(
            Alignment, "PUT", path("collections", name, "alignments", vocabulary), json=body
        )

    def unalign(self, name: str, vocabulary: str) -> None:
        """Its tags stay."""
        self._session.send("DELETE", path("collections", name, "alignments", vocabulary), repeatable=False)
