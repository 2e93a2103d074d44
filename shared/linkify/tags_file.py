"""The table of tags that `export tags` and `combine` both write."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linkify.result import Pairs


def tag_columns(resources: list[str], concepts: list[str], pairs: Pairs) -> dict[str, Sequence[Any]]:
    """The columns for `write_table`, in the order of `pairs`, whose ends are positions in the two lists."""
    return {
        "resource": np.array(resources, object)[pairs.resource].tolist(),
        "concept": np.array(concepts, object)[pairs.concept].tolist(),
        "probability": pairs.probability.astype(np.float64).round(6).tolist(),
        "accepted": pairs.accepted.astype(np.int8).tolist(),
    }
