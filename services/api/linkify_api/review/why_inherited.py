"""The part that wholes have in "why?"."""

import numpy as np
import sqlalchemy as sa

from linkify.schemas.assessment import Why
from linkify.schemas.wholes import Inheritance
from linkify_api.caller import Caller
from linkify_api.inheritance import resolving
from linkify_api.ledger import spans
from linkify_api.review import whole_answers

_NAMED, _TITLE_LENGTH = 3, 80
_WORDING = {"node": "“{}”", "group": "the group of “{}”", "list": "the resources listed with “{}”"}


def with_wholes(
    conn: sa.Connection, caller: Caller, scope: resolving.Scope, why: Why, pair: tuple[int, int]
) -> Why:
    """The explanation of a pair that no expert has settled, naming the wholes whose answers speak of it."""
    resource, concept = pair
    bequest = resolving.bequests(conn, scope, {resource})[resource]
    if resource in resolving.reviewed(conn, [scope["id"]]):
        return why
    if share := bequest.shares.get(concept):
        answers = [answer for answer in bequest.answers if concept in answer.concepts]
        verb = "Inherited from" if share == 1 else "Left to the votes by"
    else:
        span = bequest.answers[0].span_id
        if not (bequest.complete and concept in spans.load(conn, np.array([span]))[span]):
            return why
        answers, verb = list(bequest.answers), "Ruled out by"
    sources = whole_answers.described(conn, caller, answers)
    named = [_named(one) for one in sources[:_NAMED]] + [f"{len(sources) - _NAMED} more"] * (
        len(sources) > _NAMED
    )
    summary = f"{verb} {' and '.join(named)}." + f" {why.summary}" * (0 < (share or 0) < 1)
    return why.model_copy(update={"summary": summary, "inherited": sources, "rest": None, "base_rate": None})


def _named(source: Inheritance) -> str:
    title = source.whole.node.title
    title = title if len(title) <= _TITLE_LENGTH else title[: _TITLE_LENGTH - 1] + "…"
    return f"the answer of {source.actor} for {_WORDING[source.whole.kind].format(title)}"
