"""What is known of the votes of Linkify's own taggers.

Other actors' scores may be on any scale, so only their ranks count. An included tagger's score is a concept's share
of 1 among all concepts, which says how hard the choice was. Their agreement does not: they agree on hard tasks too.
"""

import numpy as np

from linkify.columnar.arrays import Bools, Floats
from linkify.consensus.tensor import Tensor, Votes
from linkify.schemas.consensus import INCLUDED_FAMILY

_SURE = 0.75
"""A higher share than this is no more often right: it only shows that there were few concepts to choose from."""
_REVIEWS, _DOUBT = (30, 200), (0.15, 1.0)


def actors(tensor: Tensor) -> Bools:
    return np.array([voter.family == INCLUDED_FAMILY for voter in tensor.actors], np.bool_)


def confidence(votes: Votes) -> Floats:
    """Each yes's share. One without a score is in the middle."""
    return np.asarray(np.nan_to_num(votes.score.clip(0, _SURE), nan=_SURE / 2) * votes.yes)


def lift(votes: Votes, concepts: int) -> Floats:
    """For each no, the log of how much likelier its concept is than one that the tagger did not list.

    The taggers list their runners-up as noes, with 1 less the concept's share for a score.
    """
    return np.asarray(np.log1p(concepts * np.nan_to_num(1 - votes.score)) * ~votes.yes)


def doubt(ours: Bools, merit: Floats, reviews: int) -> float:
    """How far reviews may move the calibration, where 1 is as far as for unknown actors.

    The included taggers come calibrated, and vote so much alike that a change in each one's weight adds up. A few
    reviews would move every probability by chance, so the freedom comes with their number.
    """
    return float(1 - (1 - np.interp(reviews, _REVIEWS, _DOUBT)) * (merit @ ours) / max(merit.sum(), 1e-9))
