"""The engine's input: everything that actors have said in one scope.

It is actors × resources × concepts in meaning, never in memory. docs/reference/combiner-protocol.md has its bytes.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from linkify.columnar.arrays import Bools, Columns, Floats, Ints, distinct, ranking, row_keys
from linkify.columnar.packing import Package, pack, unpacking
from linkify.schemas.consensus import Settings, Voter


@dataclass(frozen=True)
class Votes(Columns):
    """Explicit votes. `score` is the actor's confidence in the vote that it cast, or NaN."""

    actor: Ints
    resource: Ints
    concept: Ints
    yes: Bools
    score: Floats

    @classmethod
    def unpack(cls, package: Package, shape: tuple[int, int, int]) -> Self:
        return package.aligned(
            cls(
                package.positions("votes.actor", shape[0]),
                package.positions("votes.resource", shape[1]),
                package.positions("votes.concept", shape[2]),
                package.array("votes.yes", np.bool_),
                package.fractions("votes.score", np.float64),
            )
        )


@dataclass(frozen=True)
class Coverage(Columns):
    """Who looked at which resource, for the concepts of which span. An expert's coverage is a review."""

    actor: Ints
    resource: Ints
    span: Ints

    @classmethod
    def unpack(cls, package: Package, actors: int, resources: int, spans: int) -> Self:
        return package.aligned(
            cls(
                package.positions("coverage.actor", actors),
                package.positions("coverage.resource", resources),
                package.positions("coverage.span", spans),
            )
        )


@dataclass(frozen=True)
class Heirs(Columns):
    """The resources that inherit from an expert's answer for a whole, each once.

    `span` holds the concepts that are ruled out unless inherited. `answer` is the same for the parts of one answer.
    """

    resource: Ints
    actor: Ints
    span: Ints
    answer: Ints

    @classmethod
    def none(cls) -> Self:
        return cls(*np.empty((4, 0), np.int32))

    @classmethod
    def unpack(cls, package: Package, actors: int, resources: int, spans: int) -> Self:
        if "heirs.resource" not in package:
            return cls.none()
        return package.aligned(
            cls(
                package.positions("heirs.resource", resources),
                package.positions("heirs.actor", actors),
                package.positions("heirs.span", spans),
                package.array("heirs.answer", np.int64),
            )
        )


@dataclass(frozen=True)
class InheritedTags(Columns):
    """`share` is 1 for a tag that an heir inherits. A lower one is the prior of a tag that the votes are to choose."""

    resource: Ints
    concept: Ints
    share: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))

    @classmethod
    def unpack(cls, package: Package, resources: int, concepts: int) -> Self:
        if "inherited.resource" not in package:
            return cls.none()
        return package.aligned(
            cls(
                package.positions("inherited.resource", resources),
                package.positions("inherited.concept", concepts),
                package.fractions("inherited.share", np.float64),
            )
        )


@dataclass(frozen=True)
class Tensor:
    """Votes and coverage as positions in the lists of actors, resources and concepts.

    An actor has at most one vote on a pair and one coverage of a resource. Where it has coverage and no vote, it
    says no to the concepts of that coverage's span; elsewhere a missing vote says nothing.

    `canonical` gives the one layout that the engine relies on for results that do not depend on order.
    """

    actors: list[Voter]
    resources: list[str]
    concepts: list[str]
    votes: Votes
    coverage: Coverage
    spans: list[Ints]
    """Sets of concepts, each in ascending order. Most scopes have one: the whole vocabulary."""
    one_of: bool = False
    tags: bool = True
    """Whether the scope's links are tags. If not, `resources` are sources and `concepts` targets, a target has no base
    rate of its own, and there is no coverage.
    """
    settings: Settings = field(default_factory=Settings)
    scope: str | None = None
    version: int = 0
    resource_ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The server's node ids, which name the links of a result. Empty in a tensor made offline."""
    concept_ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    reviewed_elsewhere: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    """The resources, in ascending order, that an unmuted expert has reviewed in this vocabulary under
    another relation."""
    heirs: Heirs = field(default_factory=Heirs.none)
    inherited: InheritedTags = field(default_factory=InheritedTags.none)
    strata: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """For each resource, a number that it shares with those of the same collections. It may be empty."""
    notes: list[str] = field(default_factory=list)
    """Of a tensor made offline, how its files were read. They are not packed."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.actors), len(self.resources), len(self.concepts)

    @property
    def full_heirs(self) -> Heirs:
        """The heirs whose tags are given in full: nothing is left open, or for the votes to choose."""
        heirs, tags = self.heirs, self.inherited
        complete = np.array([len(span) > 0 for span in self.spans], np.bool_)[heirs.span]
        return heirs[complete & ~np.isin(heirs.resource, tags.resource[tags.share < 1])]

    def canonical(self) -> Self:
        """This tensor with names in order, spans distinct and in order, votes sorted by (resource, concept, actor) and
        coverage by (resource, actor).
        """
        actor_order, actor = ranking([voter.name for voter in self.actors])
        resource_order, resource = ranking(self.resources)
        concept_order, concept = ranking(self.concepts)
        contents = [np.sort(concept[span]).astype(">i4").tobytes() for span in self.spans]
        kept = {content: at for at, content in enumerate(sorted(set(contents)))}
        span = np.array([kept[content] for content in contents], np.int32)
        old, covered = self.votes, self.coverage
        score = old.score.astype(np.float32)
        votes = Votes(actor[old.actor], resource[old.resource], concept[old.concept], old.yes, score)
        coverage = Coverage(actor[covered.actor], resource[covered.resource], span[covered.span])
        heirs, tags = self.heirs, self.inherited
        heirs = Heirs(resource[heirs.resource], actor[heirs.actor], span[heirs.span], heirs.answer)
        tags = InheritedTags(resource[tags.resource], concept[tags.concept], tags.share)
        return replace(
            self,
            actors=[self.actors[at] for at in actor_order],
            resources=[self.resources[at] for at in resource_order],
            concepts=[self.concepts[at] for at in concept_order],
            votes=votes[_sorting(votes.resource, votes.concept, votes.actor)],
            coverage=coverage[_sorting(coverage.resource, coverage.actor)],
            spans=[np.frombuffer(content, ">i4").astype(np.int32) for content in kept],
            resource_ids=self.resource_ids[resource_order] if self.resource_ids.size else self.resource_ids,
            concept_ids=self.concept_ids[concept_order] if self.concept_ids.size else self.concept_ids,
            reviewed_elsewhere=distinct(resource[self.reviewed_elsewhere]),
            heirs=heirs[_sorting(heirs.resource)],
            inherited=tags[_sorting(tags.resource, tags.concept)],
            strata=self.strata[resource_order] if self.strata.size else self.strata,
        )

    def to_bytes(self) -> bytes:
        meta = {
            "scope": self.scope,
            "version": self.version,
            "one_of": self.one_of,
            "tags": self.tags,
            "settings": self.settings.model_dump(),
            "actors": [dict(voter) for voter in self.actors],
            "resources": self.resources,
            "concepts": self.concepts,
        }
        return pack(
            "tensor",
            meta,
            votes=self.votes,
            coverage=self.coverage,
            span_sizes=np.array([len(span) for span in self.spans], np.int64),
            span_concepts=np.concatenate([np.empty(0, np.int32), *self.spans]),
            resource_ids=self.resource_ids,
            concept_ids=self.concept_ids,
            reviewed_elsewhere=self.reviewed_elsewhere,
            heirs=self.heirs,
            inherited=self.inherited,
            strata=self.strata,
        )

    @classmethod
    def from_bytes(cls, data: bytes, source: str | None = None) -> Self:
        with unpacking("tensor", data, source) as package:
            meta = package.meta
            actors = [Voter.model_validate(voter) for voter in meta["actors"]]
            resources, concepts = package.names("resources"), package.names("concepts")
            ends = np.cumsum(package.array("span_sizes", np.int64))
            spans = np.split(package.positions("span_concepts", len(concepts)), ends)[:-1]
            return cls(
                actors,
                resources,
                concepts,
                Votes.unpack(package, (len(actors), len(resources), len(concepts))),
                Coverage.unpack(package, len(actors), len(resources), len(spans)),
                spans,
                one_of=bool(meta["one_of"]),
                tags=bool(meta["tags"]),
                settings=Settings.model_validate(meta["settings"]),
                scope=meta["scope"],
                version=int(meta["version"]),
                resource_ids=package.array("resource_ids", np.int64),
                concept_ids=package.array("concept_ids", np.int64),
                reviewed_elsewhere=package.positions("reviewed_elsewhere", len(resources))
                if "reviewed_elsewhere" in package
                else np.empty(0, np.int32),
                heirs=Heirs.unpack(package, len(actors), len(resources), len(spans)),
                inherited=InheritedTags.unpack(package, len(resources), len(concepts)),
                strata=package.array("strata", np.int64) if "strata" in package else np.empty(0, np.int64),
            ).canonical()


def _sorting(*columns: Ints) -> Ints | slice:
    keys = row_keys(*columns)
    return slice(None) if (keys[1:] >= keys[:-1]).all() else np.argsort(keys)
