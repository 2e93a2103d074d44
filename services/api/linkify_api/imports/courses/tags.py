"""The concepts that a course's tags and standards name, and which of them only repeat what Linkify wrote."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from linkify.formats.catalog import LinkRow
from linkify.formats.courses.catalog import CourseCatalog, Label, labels_of
from linkify.formats.courses.outline import Entry
from linkify.names.labels import normal_label
from linkify_api.db.bulk import among, chunks
from linkify_api.db.dialects import given_rows
from linkify_api.db.tables import CONSENSUS_ID, actors, nodes, scopes, vocabularies, votes
from linkify_api.imports.courses.stored import StoredPart
from linkify_api.ledger.tables import counts_now
from linkify_api.nodes import labels
from linkify_api.nodes.addresses import candidates, look_up
from linkify_api.nodes.draft import Draft

RETURNED = "returned-tags"
"""The actor, no expert, that votes for tags which came back in a file but cannot count where they came from."""
_OWN_VOCABULARIES = ("-tags", "-sections")


@dataclass
class _Said:
    """The concepts that some actor has given one content, in any course."""

    by_authors: set[int] = field(default_factory=set)
    by_others: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    """For each concept, the resources on which it was given."""


def add_tags(
    conn: sa.Connection,
    builder: CourseCatalog,
    entries: list[Entry],
    pairs: dict[Entry, StoredPart],
    vocabulary: str | None,
    voter: str,
    *,
    all_are_own: bool,
) -> list[LinkRow]:
    """Add the authors' votes to the catalog, and return the votes of `RETURNED`.

    A tag has come back if this server has given it to the same content, and `voter` has not. With `all_are_own`,
    none is taken to have.
    """
    given = {entry: some for entry in entries if (some := list(dict.fromkeys(labels_of(entry))))}
    every = list(dict.fromkeys(label for some in given.values() for label in some))
    if not every:
        return []
    named = _standards(conn, [label for label in every if label.is_standard])
    if vocabulary:
        named = _in_vocabulary(conn, vocabulary, every) | named
    kept = _by_key(conn, [f"{builder.prefix}-tags"], [label for label in every if label not in named])
    known = kept | named
    covered = _covered(entries, given)

    def prints_of(some: list[Entry]) -> set[str]:
        earlier = (pairs[one].fingerprint or "" for one in some if one in pairs)
        return {*earlier, *(one.fingerprint for one in some)}

    prints = {entry: prints_of(covered[entry]) for entry in given}
    said = {} if all_are_own else _said(conn, set[str]().union(*prints.values()), voter)
    concepts = _concepts(conn, {*known.values(), *(one for its in said.values() for one in its.by_others)})
    names = {concept: _names(draft) for concept, draft in concepts.items()}

    returned, repeats = [], 0
    for entry, some in given.items():
        about = [said[one] for one in prints[entry] if one in said]
        by_authors = {
            concept for one in prints_of([entry]) if one in said for concept in said[one].by_authors
        }
        own_nodes = {pairs[one].node for one in covered[entry] if one in pairs}
        for label in some:
            concept, name = known.get(label), normal_label(label.name)
            sources = [
                (other, resources)
                for its in about
                for other, resources in its.by_others.items()
                if (other == concept or (label not in named and name in names[other]))
            ]
            if not sources or concept in by_authors:
                builder.link(entry, None, concepts[concept].url if concept else builder.add_tag(label))
                continue
            live = [other for other, _ in sources if concepts[other].status == "live"]
            if not live or any(own_nodes & on for _, on in sources):
                repeats += 1
            else:
                returned.append(LinkRow(0, builder.key(entry), concepts[min(live)].url))
    if repeats or returned:
        builder.catalog.notes.append(
            f"{repeats + len(returned):,} of its tags were given on this server first, so they are not taken as "
            f"the authors' word: {repeats:,} stay as they are, and {len(returned):,} are votes of {RETURNED!r}. "
            f"If the authors have checked them, import with --actor {voter}."
        )
    return returned


def _covered(entries: list[Entry], tagged: Collection[Entry]) -> dict[Entry, list[Entry]]:
    """Each tagged entry, with the sections and clips whose tags an export writes on it."""
    covered = {entry: [entry] for entry in tagged}
    for entry in entries:
        whole = entry
        while whole.wholes and (whole := whole.wholes[0]).kind in ("page", "section", "video"):
            if whole in covered:
                covered[whole].append(entry)
    return covered


def _by_key(conn: sa.Connection, names: Collection[str], given: list[Label]) -> dict[Label, int]:
    """The concept whose key or code each label is, if only one of these vocabularies' is."""
    digests = {
        label: [labels.digest(name, key, is_key=True) for name in names for key in {label.name, label.key}]
        for label in given
    }
    holders = labels.holders(conn, (one for some in digests.values() for one in some))
    found = {}
    for label, some in digests.items():
        same = {holder for one in some for holder in holders.get(one, ())}
        same = {holder for holder in same if holder.key == label.name} or same
        if len(same) == 1:
            found[label] = same.pop().id
    return found


def _in_vocabulary(conn: sa.Connection, vocabulary: str, given: list[Label]) -> dict[Label, int]:
    """By key or code, else by label, else by UUID: an export writes any of these.

    A standard whose identifier is none of them is looked up by its label, since another server has other UUIDs.
    """
    query = sa.select(nodes.c.identifier, nodes.c.id).where(
        nodes.c.vocabulary == vocabulary, nodes.c.status == "live"
    )
    ids = dict(conn.execute(query).all())
    found = {label: ids[label.key] for label in given if label.key in ids}

    def add(names: dict[Label, str]) -> None:
        holders = labels.by_names(conn, vocabulary, list(names.values()))
        for (label, name), same in zip(names.items(), holders, strict=True):
            if len(same := [holder for holder in same if holder.key == name] or same) == 1:
                found[label] = same[0].id

    add({label: label.name for label in given})
    add({label: label.title for label in given if label.is_standard and label not in found})
    return found


def _standards(conn: sa.Connection, given: list[Label]) -> dict[Label, int]:
    """By identifier or URI, the oldest concept that has it; by a concept's URL; or by a code that only one has."""
    if not given:
        return {}
    every = conn.execute(sa.select(vocabularies.c.name)).scalars()
    coded = [label for label in given if not label.name.isdigit()]  # A bare number is anybody's key.
    found = _by_key(conn, [name for name in every if not name.endswith(_OWN_VOCABULARIES)], coded)
    for label in given:
        if "/concepts/" in label.name:
            paths = candidates("/concepts/" + label.name.rpartition("/concepts/")[2], "concept")
            for one in look_up(conn, paths).values():
                found[label] = one.id
    spellings = {
        label: (label.name, label.name.rpartition("/")[2].rpartition(":")[2].lower()) for label in given
    }
    for column, at in ((nodes.c.identifier, 1), (nodes.c.identifier, 0), (nodes.c.uri, 0)):
        wanted = given_rows(conn, sorted({(both[at],) for both in spellings.values()}), name=sa.Text)
        query = sa.select(column, nodes.c.id).where(
            column.in_(sa.select(wanted.c.name)),
            column.is_not(None),
            nodes.c.status == "live",
            nodes.c.kind == "concept",
        )
        ids = dict(conn.execute(query.order_by(nodes.c.id.desc())).all())
        found |= {label: ids[both[at]] for label, both in spellings.items() if both[at] in ids}
    return found


def _said(conn: sa.Connection, fingerprints: set[str], voter: str) -> dict[str, _Said]:
    by_name = sa.select(actors.c.name, actors.c.id).where(actors.c.name.in_([voter, RETURNED]))
    ids = dict(conn.execute(by_name).all())
    tag_scopes = sa.select(scopes.c.id).where(scopes.c.vocabulary.is_not(None), scopes.c.name.is_not(None))
    found: dict[str, _Said] = defaultdict(_Said)
    listed = [(one,) for one in sorted(fingerprints)]
    for part in chunks(len(listed)):
        given = given_rows(conn, listed[part], uri=sa.Text)
        same = sa.select(nodes.c.id, nodes.c.uri).where(
            nodes.c.uri.in_(sa.select(given.c.uri)), nodes.c.uri.is_not(None)
        )
        prints = dict(conn.execute(same).all())
        query = sa.select(votes.c.source_id, votes.c.target_id, votes.c.actor_id).where(
            votes.c.scope_id.in_(tag_scopes),
            among(conn, votes.c.source_id, sorted(prints)),
            votes.c.yes == 1,
            # What was accepted at the time of the export may have been rejected since.
            counts_now(votes) | (votes.c.actor_id == CONSENSUS_ID),
        )
        by_link = defaultdict(set)
        for source, target, actor in conn.execute(query):
            by_link[source, target].add(actor)
        for (source, target), voters in by_link.items():
            if ids.get(voter) in voters:
                found[prints[source]].by_authors.add(target)
            if ids.get(RETURNED) in voters:
                found[prints[source]].by_others.setdefault(target, set())
            elif voters - {ids.get(voter)}:
                found[prints[source]].by_others[target].add(source)
    return found


def _concepts(conn: sa.Connection, ids: set[int]) -> dict[int, Draft]:
    rows = conn.execute(sa.select(nodes).where(among(conn, nodes.c.id, sorted(ids)))).mappings()
    return {row["id"]: Draft.stored(row) for row in rows}


def _names(concept: Draft) -> set[str]:
    """What an export may have written for it."""
    written = [concept.key, concept.title, concept.identifier, concept.uri, *(concept.codes or [])]
    return {normal_label(name) for name in [*written, *(concept.aliases or [])] if name}
