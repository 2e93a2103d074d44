"""The methods, by name. To add one, write its module and list it here."""

from linkify_combiner.engine.method import Method
from linkify_combiner.engine.methods import classical, em, em_one_of, majority
from linkify_combiner.engine.methods.auto import any_of, one_of

METHODS: dict[str, Method] = {
    "auto": Method(any_of.estimate, one_of.rank, learns=True),
    "em": Method(em.estimate, em_one_of.rank, learns=True),
    "majority": Method(majority.estimate, majority.rank, learns=False),
    **classical.CLASSICAL,
}
