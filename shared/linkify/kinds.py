"""What a resource's kind says of how it bears on a standard."""

EXERCISES = frozenset(("exercise", "question", "problem"))
ASSESSING = EXERCISES | {"quiz", "test", "assessment", "assignment", "activity", "task"}
"""The kinds of resource that assess a standard. All others teach it."""


def assesses(kind: str) -> bool:
    """A resource of the default kind goes with the exercises, where commands look by default."""
    return kind in ASSESSING or kind == "resource"
