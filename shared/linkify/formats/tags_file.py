"""The table of tags that `export tags` and `combine` both write."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linkify import limits
from linkify.consensus.result import Pairs
from linkify.errors import LimitError


def tag_columns(resources: list[str], concepts: list[str], pairs: Pairs) -> dict[str, Sequence[Any]]:
    """The columns for `write_table`, in the order of `pairs`, whose ends are positions in the two lists."""
    return {
        "resource": np.array(resources, object)[pairs.resource].tolist(),
        "concept": np.array(concepts, object)[pairs.concept].tolist(),
        "probability": pairs.probability.astype(np.float64).round(6).tolist(),
        "accepted": pairs.accepted.astype(np.int8).tolist(),
    }


def label_columns(titles: list[str], labels: list[str], pairs: Pairs) -> dict[str, Sequence[Any]]:
    """Two more columns, for people to read. The lists are in the order of those of `tag_columns`."""
    named = tag_columns(titles, labels, pairs)
    return {"resource_title": named["resource"], "concept_title": named["concept"]}


def matrix_columns(resources: list[str], concepts: list[str], pairs: Pairs) -> dict[str, Any]:
    """A Q-matrix: a row for each resource and a column for each concept, with 1 where the tag is accepted."""
    if len(resources) * len(concepts) > limits.MATRIX_CELLS:
        raise LimitError(
            f"a Q-matrix may have {limits.MATRIX_CELLS:,} cells; export the tags as rows instead"
        )
    matrix = np.zeros((len(concepts), len(resources)), np.int8)
    matrix[pairs.concept, pairs.resource] = pairs.accepted
    heading = "resource" if "resource" not in concepts else "resource url"
    return {heading: resources, **dict(zip(concepts, matrix, strict=True))}
