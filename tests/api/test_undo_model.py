"""Random histories, against a model in which an undone upload is simply left out."""

import itertools
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.harness.live import SITE

RESOURCES, CONCEPTS, ACTORS = ["r1", "r2", "r3"], ["a", "b", "c"], ["one", "two"]
resources, concepts, actors = map(st.sampled_from, (RESOURCES, CONCEPTS, ACTORS))


@dataclass
class World:
    votes: dict = field(default_factory=dict)  # (actor, resource, concept) to yes or no
    spans: dict = field(default_factory=dict)  # (actor, resource) to the concepts that it answered for
    titles: dict = field(default_factory=lambda: {key: key for key in RESOURCES})

    def answer(self, actor, chosen, span, replace=False, partial=False):
        def goes(who, resource):
            return who == actor and (replace or resource in chosen)

        self.votes = {
            cell: yes
            for cell, yes in self.votes.items()
            if not (goes(*cell[:2]) and (replace or cell[2] in span))
        }
        if replace:
            self.spans = {cell: span for cell, span in self.spans.items() if not goes(*cell)}
        for resource, tags in chosen.items():
            self.spans[actor, resource] = span | (
                self.spans.get((actor, resource), set()) if partial else set()
            )
            self.votes |= {(actor, resource, tag): True for tag in tags}

    def merge(self, gone, kept):
        votes, spans = {}, {}
        for cell, yes in self.votes.items():
            moved = tuple(kept if name == gone else name for name in cell)
            votes[moved] = yes or votes.get(moved, False)
        for (actor, resource), span in self.spans.items():
            moved = spans.setdefault((actor, kept if resource == gone else resource), set())
            moved |= {kept if name == gone else name for name in span}
        self.votes, self.spans = votes, spans
        self.titles.pop(gone, None)

    def said(self):
        return {(*cell, concept): False for cell, span in self.spans.items() for concept in span} | self.votes


def test_an_undo_leaves_what_would_be_there_without_the_upload(api, tmp_path):
    clients = {name: api.actor(name, "person", expert=True) for name in ACTORS}
    admin, runs = api.admin, itertools.count()

    class Histories(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.name = f"v{next(runs)}"
            self.scope, self.site = f"about:{self.name}", f"{SITE}{self.name}/"
            api.course(resources="", vocabulary=self.name)
            self.ids = {key: admin.resources.create(url=self.site + key, title=key).id for key in RESOURCES}
            self.history = []  # An upload's number or None, and what it does to a world.
            self.undoes, self.merged = {}, {}

        def now(self, name):
            return self.now(self.merged[name]) if name in self.merged else name

        def did(self, action, receipt=None):
            self.history.append((receipt and receipt.upload, action))

        def span(self):
            return set(map(self.now, CONCEPTS))

        @rule(
            actor=actors,
            tags=st.dictionaries(resources, concepts, min_size=1),
            replace=st.booleans(),
            partial=st.booleans(),
        )
        def upload(self, actor, tags, replace, partial):
            chosen = {self.now(resource): {self.now(tag)} for resource, tag in tags.items()}
            span = set().union(*chosen.values()) if partial else self.span()
            rows = [(self.site + resource, tag) for resource, (tag,) in chosen.items()]
            known = sorted(span) if partial else None
            receipt = clients[actor].upload(rows, self.name, known=known, replace=replace, force=True)
            self.did(lambda world: world.answer(actor, chosen, span, replace, partial), receipt)

        @rule(actor=actors, resource=resources, tags=st.sets(concepts, max_size=2))
        def review(self, actor, resource, tags):
            resource, tags, span = self.now(resource), set(map(self.now, tags)), self.span()
            clients[actor].reviews.give(self.scope, self.site + resource, sorted(tags))
            self.did(lambda world: world.answer(actor, {resource: tags}, span))

        @rule(actor=actors, resource=resources, tag=concepts, yes=st.booleans(), then=st.sampled_from("-rd"))
        def vote(self, actor, resource, tag, yes, then):
            cell = actor, self.now(resource), self.now(tag)
            link = clients[actor].links.create(self.site + cell[1], cell[2], vocabulary=self.name, vote=yes)
            self.did(lambda world: world.votes.update({cell: yes}))
            if then == "r":
                clients[actor].links.retract(link.id)
                self.did(lambda world: world.votes.pop(cell))
            elif then == "d":
                admin.links.delete(link.id, force=True)
                self.did(lambda world: [world.votes.pop((one, *cell[1:]), None) for one in ACTORS])

        @precondition(lambda self: len(self.merged) < 2)
        @rule(pair=st.sampled_from([("a", "b"), ("c", "a"), ("r1", "r2"), ("r3", "r1")]))
        def merge(self, pair):
            gone, kept = map(self.now, pair)
            if gone != kept:
                admin.merge(self.ids.get(gone, gone), self.ids.get(kept, kept), vocabulary=self.name)
                self.merged[gone] = kept
                self.did(lambda world: world.merge(gone, kept))

        @rule(actor=actors, resource=resources, tag=concepts, yes=st.booleans())
        def import_link(self, actor, resource, tag, yes):
            cell = actor, self.now(resource), self.now(tag)
            (file := tmp_path / "links.csv").write_text(
                f"source,relation,target,vote\n{self.site}{cell[1]},about,{cell[2]},{int(yes)}\n"
            )
            self.did(
                lambda world: world.votes.update({cell: yes}), admin.import_file(file, self.name, actor=actor)
            )

        @rule(resource=st.sampled_from(["r2", "new"]), title=st.sampled_from("XY"))
        def import_title(self, resource, title):
            resource = self.now(resource)
            (file := tmp_path / "resources.csv").write_text(f"url,title\n{self.site}{resource},{title}\n")
            self.did(lambda world: world.titles.update({resource: title}), admin.import_file(file))

        def numbers(self):
            return sorted([*(number for number, _ in self.history if number), *self.undoes])

        @precondition(lambda self: self.numbers())
        @rule(picks=st.lists(st.integers(0, 20), min_size=1, max_size=3))
        def undo(self, picks):
            for pick in picks:
                number = self.numbers()[pick % len(self.numbers())]
                if undo := admin.undo(number).upload:
                    self.undoes[undo] = number
                self.agrees()
                assert not undo or not self.counts(number)

        def counts(self, number):
            return not any(self.counts(undo) for undo, undone in self.undoes.items() if undone == number)

        @invariant()
        def agrees(self):
            world = World()
            for number, action in self.history:
                if self.counts(number):
                    action(world)
            said = api.said(self.scope).items()
            assert {(who, url.split("/")[1], tag): yes for (who, url, tag), yes in said} == world.said()
            stored = (node for node in admin.resources.list() if node.url.startswith(self.site))
            assert {node.url.removeprefix(self.site): node.title for node in stored} == world.titles

    quick = settings(
        max_examples=12,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(14)(Histories), settings=quick)
