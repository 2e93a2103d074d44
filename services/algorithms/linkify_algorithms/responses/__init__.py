"""Models of students' answers. They run on the caller's machine; only `uploading` talks to a server."""

from linkify_algorithms.responses.answers import Answers, Tags
from linkify_algorithms.responses.evaluation import evaluate
from linkify_algorithms.responses.headings import Columns
from linkify_algorithms.responses.irt import fit_irt
from linkify_algorithms.responses.mastery import estimate_mastery
from linkify_algorithms.responses.ordering import easier_than
from linkify_algorithms.responses.prediction import fit_predictor
from linkify_algorithms.responses.reading import read_answers, read_tags
from linkify_algorithms.responses.sparfa import check_tags, find_concepts

__all__ = [
    "Answers",
    "Columns",
    "Tags",
    "check_tags",
    "easier_than",
    "estimate_mastery",
    "evaluate",
    "find_concepts",
    "fit_irt",
    "fit_predictor",
    "read_answers",
    "read_tags",
]
