"""Collections of resources. Imports make them."""

from collections.abc import Iterator

from linkify.client.crud import Listing
from linkify.client.session import Session, checked, path
from linkify.schemas.collections import Collection, CollectionChange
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
