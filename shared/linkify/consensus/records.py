"""An actor's record: how many of its yeses others judged too (`tested`), and how many of those were `upheld`."""

import numpy as np

from linkify.columnar.arrays import Floats

LONE_YES = 0.75
"""The probability of a yes that nobody else has judged, unless the actor's record is worse."""
PRIOR_YESES = 15
"""A record starts from so many yeses, upheld at the rate of `LONE_YES`. People report the tags that are wrong and pass
over the rest, so a few noes must not ruin a record."""


def lone_probability(tested: Floats, upheld: Floats) -> Floats:
    """The probability of each actor's lone yes, from its record in all scopes together."""
    return np.minimum(LONE_YES, (upheld + PRIOR_YESES * LONE_YES) / (tested + PRIOR_YESES))
