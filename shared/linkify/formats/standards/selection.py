"""Cuts a vocabulary down to what is worth tagging with."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from linkify.errors import InputError
from linkify.formats.catalog import Catalog, ConceptRow, concept_path
from linkify.formats.standards.codes import as_grades, grades_of
from linkify.formats.standards.outline import tree_order
from linkify.tables.cells import shown


def cut(
    catalog: Catalog, *, subtree: str | None = None, grade: str | None = None, leaves: bool = False
) -> Catalog:
    """The concepts that meet every condition, and the links that lose no end. A subtree includes its top."""
    if subtree is None and grade is None and not leaves:
        return catalog
    concepts = {concept_path(concept.vocabulary or "", concept.key): concept for concept in catalog.concepts}
    children = defaultdict(list)
    for link in catalog.links:
        if link.relation == "part_of" and link.vote and link.source in concepts and link.target in concepts:
            children[link.target].append(link.source)
    kept = set(concepts)
    if subtree is not None:
        kept, pending = set(), _tops(concepts, subtree, catalog.source)
        while pending:
            if (path := pending.pop()) not in kept:
                kept.add(path)
                pending += children.get(path, [])
    if grade is not None:
        grades, wanted = _grades(concepts, children), set(map(_folded, as_grades([grade])))
        present = sorted({level for path in kept for level in grades[path]})
        kept = {path for path in kept if wanted.intersection(map(_folded, grades[path]))}
        if not kept:
            others = f"the grades are {', '.join(present)}" if present else "none has a grade"
            among = "" if subtree is None else f" under {shown(subtree)}"
            raise InputError(f"no concept{among} has the grade {shown(grade)}; {others}", catalog.source)
    if leaves:
        kept -= children.keys()
    if not kept:
        raise InputError("no concept is left: none of those chosen is a leaf", catalog.source)
    dropped = concepts.keys() - kept
    return replace(
        catalog,
        concepts=[concept for path, concept in concepts.items() if path in kept],
        links=[link for link in catalog.links if link.source not in dropped and link.target not in dropped],
        notes=[*catalog.notes, f"cut to {len(kept):,} of {len(concepts):,} concepts"],
    )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _tops(concepts: dict[str, ConceptRow], typed: str, source: str | None) -> list[str]:
    wanted = _folded(typed)

    def codes(concept: ConceptRow) -> list[str]:
        return [_folded(code) for code in (concept.key, *(concept.codes or []))]

    tests: list[Callable[[ConceptRow], bool]] = [
        lambda concept: concept.key == typed,
        lambda concept: wanted in codes(concept),
        lambda concept: wanted == _folded(concept.label or ""),
        lambda concept: wanted in map(_folded, concept.aliases or []),
    ]
    for test in tests:
        found = [path for path, concept in concepts.items() if test(concept)]
        if len(found) > 1:
            keys = ", ".join(shown(concepts[path].key) for path in found[:5])
            raise InputError(f"{len(found)} concepts are named {shown(typed)}; give a key: {keys}", source)
        if found:
            return found
    # A domain such as 3.NF is often no item of its own, only the start of its standards' codes.
    start = (f"{wanted}.", f"{wanted}-")
    if found := [path for path, one in concepts.items() if any(c.startswith(start) for c in codes(one))]:
        return found
    raise InputError(f"no concept has the key, code or label {shown(typed)}", source)


def _grades(concepts: dict[str, ConceptRow], children: dict[str, list[str]]) -> dict[str, list[str]]:
    grades: dict[str, list[str]] = {}
    own = dict(
        zip(concepts, grades_of([(one.key, one.grades or []) for one in concepts.values()]), strict=True)
    )
    for path, parent in tree_order(list(concepts), children).items():
        grades[path] = own[path] or (grades[parent] if parent else [])
    return grades
