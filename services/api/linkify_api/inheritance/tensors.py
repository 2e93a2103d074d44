"""What resources inherit, as the two tables of a tensor."""

from collections.abc import Mapping

import numpy as np

from linkify.consensus.tensor import Heirs, InheritedTags
from linkify_api.inheritance.resolving import Bequest

NO_SPAN = 0
"""In place of a span's id, for an answer that rules nothing out."""


def tables(found: Mapping[int, Bequest]) -> tuple[Heirs, InheritedTags]:
    """With ids where the tensor has positions."""
    heirs = [
        (part, first.actor_id, first.span_id if one.complete else NO_SPAN, first.id)
        for part, one in found.items()
        for first in one.answers[:1]
    ]
    tags = [(part, concept, share) for part, one in found.items() for concept, share in one.shares.items()]
    resource, concept, share = np.array(tags, float).reshape(-1, 3).T
    return (
        Heirs(*np.array(heirs, np.int64).reshape(-1, 4).T),
        InheritedTags(resource.astype(np.int64), concept.astype(np.int64), share),
    )
