"""DataShop's exports by transaction and by student and step. What is marked is a step of a problem."""

from collections import Counter
from collections.abc import Collection, Sequence

from linkify.tables.coded import Coded
from linkify_algorithms.responses.headings import places

MARKS = ["correct first attempt", "first attempt", "outcome"]
_JOINT = "\0"


def step_place(headings: Sequence[str]) -> int | None:
    """The position of the steps' column, if the header is DataShop's."""
    found = [places(headings, [name]) for name in ("anon student id", "problem name", "step name")]
    return found[-1][0] if all(found) else None


def joined(problems: list[str], steps: list[str]) -> list[str]:
    """One key for each row's problem and step, which `named` turns into a name."""
    return [f"{problem}{_JOINT}{step}" for problem, step in zip(problems, steps, strict=True)]


def named(keys: Coded) -> Coded:
    """Names each step `problem / step`, or by its problem alone if that has no other step."""
    pairs = [key.partition(_JOINT)[::2] for key in keys.values]
    steps = Counter(problem for problem, step in pairs if step)
    names = [name(problem, step if steps[problem] > 1 else "") for problem, step in pairs]
    return Coded.of(names, keys.codes)


def name(problem: str, step: str, known: Collection[str] = ()) -> str:
    """A step's name. `known` are the names in another file, which may have the problem without steps."""
    return f"{problem} / {step}" if step and problem not in known else problem
