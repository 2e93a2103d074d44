from typing import Annotated

from fastapi import APIRouter, Query

from linkify.schemas.base import Page
from linkify.schemas.scopes import Scope
from linkify.schemas.wholes import NewWholeAnswer, Part, WholeAnswer
from linkify_api.auth.permissions import Reader, Writer
from linkify_api.http.context import Db, PathId
from linkify_api.paging import Paging
from linkify_api.review import whole_answers
from linkify_api.scopes import service as scopes
from linkify_api.scopes.endpoints import ScopeName

router = APIRouter(tags=["review"])


@router.post("/scopes/{scope}/answers", status_code=201)
async def answer_whole(db: Db, caller: Writer, scope: ScopeName, answer: NewWholeAnswer) -> WholeAnswer:
    """An expert's answer for a whole. Its parts inherit it, also those that are imported later."""
    return await db.read(
        whole_answers.get, caller, scope, await db.write(whole_answers.give, caller, scope, answer)
    )


@router.get("/scopes/{scope}/answers")
async def list_whole_answers(
    db: Db, caller: Reader, scope: ScopeName, paging: Annotated[Paging, Query()]
) -> Page[WholeAnswer]:
    """The newest first. One that a later answer has replaced has no parts."""
    return await db.read(whole_answers.listing, caller, scope, paging)


@router.delete("/scopes/{scope}/answers/{id}")
async def withdraw_whole_answer(db: Db, caller: Writer, scope: ScopeName, id: PathId) -> Scope:
    """Undo one of the caller's answers. Its earlier answer for the same whole holds again."""
    await db.write(whole_answers.withdraw, caller, scope, id)
    return await db.read(scopes.get, scope)


@router.get("/scopes/{scope}/parts")
async def list_parts(
    db: Db, caller: Reader, scope: ScopeName, wanted: Annotated[whole_answers.PartsFilter, Query()]
) -> Page[Part]:
    """The resources that an answer for this whole reaches, in order."""
    return await db.read(whole_answers.parts_of, caller, scope, wanted)
