"""What a resource's kind says of how it bears on a standard."""

EXERCISES = frozenset(("exercise", "question", "problem"))
ASSESSING = EXERCISES | {"quiz", "test", "assessment", "assignment", "activity", "task"}
"""The kinds of resource that assess a standard. All others teach it."""
ASSESSING_BY_DEFAULT = ASSESSING | {"resource"}
"""A resource of the default kind goes with the exercises, where commands look by default."""


def relation_for(kind: str, default: str) -> str:
    """A tag's relation where `default` would be used: a video does not assess, and an exercise does not teach."""
    if default not in ("teaches", "assesses") or kind == "resource":
        return default
    return "assesses" if kind in ASSESSING else "teaches"


def assesses(kind: str) -> bool:
    return kind in ASSESSING_BY_DEFAULT
