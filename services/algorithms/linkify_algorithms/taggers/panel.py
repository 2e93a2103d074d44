"""The taggers by name, and a run of them from reading to the consensus."""

import inspect
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from linkify.client import Client
from linkify.consensus.tensor import Tensor
from linkify.errors import InputError, UnreachableError
from linkify.schemas.consensus import INCLUDED_FAMILY
from linkify.schemas.uploads import Counts, Receipt
from linkify.votes.ballots import Ballots
from linkify_algorithms import extras
from linkify_algorithms.taggers.corpus import Corpus, Tagger, TaggerFactory
from linkify_algorithms.taggers.embeddings import Embeddings
from linkify_algorithms.taggers.encoder import ModelError
from linkify_algorithms.taggers.fusion import fused
from linkify_algorithms.taggers.graph import Graph
from linkify_algorithms.taggers.keys import acting_as
from linkify_algorithms.taggers.lda import LabeledLda
from linkify_algorithms.taggers.lexical import Lexical
from linkify_algorithms.taggers.linear import Linear
from linkify_algorithms.taggers.llm.settings import Settings
from linkify_algorithms.taggers.llm.tagger import LanguageModel, ballots_of
from linkify_algorithms.taggers.neighbours import Neighbours
from linkify_algorithms.taggers.reach import by_reach
from linkify_algorithms.taggers.reading import Task, read_task
from linkify_algorithms.taggers.relevance import Relevance
from linkify_algorithms.taggers.rules import Rules
from linkify_algorithms.taggers.self_training import SelfTaughtLinear, self_taught
from linkify_algorithms.taggers.voting import Guesses, Picks, ballots, guesses, shortlisted, tempered

BUILT_IN: dict[str, TaggerFactory] = {
    "lexical": fused({Lexical: 1}),
    "linear": fused({SelfTaughtLinear: 1}, Linear.__doc__),
    "neighbours": fused({Neighbours: 1}),
    "lda": self_taught(LabeledLda),
    "rules": Rules,
    "graph": Graph,
}
WITH_MODEL: dict[str, TaggerFactory] = {
    "embeddings": fused({Embeddings: 1}),
    "hybrid": fused(
        {Lexical: 1, SelfTaughtLinear: 1, Embeddings: 2}, "Adds up the evidence of words and meaning."
    ),
}
_WITH_MEANING = {
    BUILT_IN["lexical"]: fused({Lexical: 1, Embeddings: 1}),
    BUILT_IN["linear"]: fused({SelfTaughtLinear: 1, Embeddings: 0.8}),
    BUILT_IN["neighbours"]: fused({Neighbours: 1, Embeddings: 1}),
}
"""What these taggers become in a run that has the sentence model. A consensus sees only each tagger's few best tags, so
it cannot fuse words and meaning as well as they can.
"""
LLM = "llm"
RETRIEVERS = ("lexical", "linear", "embeddings")
"""The taggers that find the language model's candidates."""
NOTHING_TO_TAG = (
    "there is no resource to tag, other than any that teach the concepts already; import some, or see"
    " --collection, --kind and --under"
)

Panel = Mapping[str, TaggerFactory | LanguageModel]
Say = Callable[[str], object]


def quiet(message: str) -> None:
    """Progress goes nowhere unless the caller asks for it."""


def named(*names: str, budget: int | None = None) -> Panel:
    """`all` is every tagger that is installed, those of the entry points `linkify.taggers` included.

    It leaves out `llm`, which sends texts away and may cost money. `budget` limits that one's tokens.
    """
    ours: Panel = BUILT_IN | WITH_MODEL
    if LLM in names:
        ours = {**ours, LLM: LanguageModel(Settings.from_environment(), budget)}
    elif budget is not None:
        raise InputError("a budget goes with the tagger `llm`")
    plugged = {point.name: point for point in entry_points(group="linkify.taggers")}
    known = list(dict.fromkeys([*ours, LLM, *sorted(plugged)]))
    every = [name for name in known if name not in WITH_MODEL or extras.is_installed("embeddings")]
    every.remove(LLM)
    wanted = [one for name in names for one in (every if name == "all" else [name])]
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"no tagger is named {unknown[0]!r}; choose from all, {', '.join(known)}")
    if WITH_MODEL.keys() & wanted:
        extras.require("embeddings")
    return {name: ours[name] if name in ours else plugged[name].load() for name in wanted}


def family_of(factory: TaggerFactory | LanguageModel) -> str | None:
    """Another package's tagger has a family only if it names one, in its attribute `family`."""
    return (
        INCLUDED_FAMILY if factory in (BUILT_IN | WITH_MODEL).values() else getattr(factory, "family", None)
    )


def made(panel: Panel, corpus: Corpus, say: Say) -> Iterator[tuple[str, Tagger]]:
    """A model that is out of reach does not stop the other taggers."""
    with_model = [name for name, factory in panel.items() if factory in WITH_MODEL.values()]
    if with_model:
        say("Reading the texts with the sentence model.")
        try:
            _ = corpus.meanings
        except ModelError as error:
            if len(with_model) == len(panel):
                raise
            say(f"Leaving out {' and '.join(with_model)}: {error}")
            panel, with_model = {name: panel[name] for name in panel if name not in with_model}, []
    for at, (name, factory) in enumerate(panel.items(), 1):
        if isinstance(factory, LanguageModel):
            raise InputError("`llm` goes with `linkify tag` only")
        say(f"[{at}/{len(panel)}] {name}")
        yield name, (_WITH_MEANING.get(factory, factory) if with_model else factory)(corpus)


def retrievers(corpus: Corpus) -> list[Tagger]:
    installed = named(*(name for name in RETRIEVERS if name in BUILT_IN or extras.is_installed("embeddings")))
    return [tagger for _, tagger in made(installed, corpus, quiet)]


def forecast(panel: Panel, task: Task) -> str:
    """What the panel's language model would be sent."""
    if not isinstance(model := panel.get(LLM), LanguageModel):
        raise InputError("a dry run goes with the tagger `llm`")
    return model.forecast(model.plan(task, retrievers(task.corpus)))


def cast(panel: Panel, task: Task, say: Say = quiet) -> dict[str, Ballots]:
    """Each tagger's votes.

    The included taggers score every concept, and find a best one for any text. So they also list runners-up, and answer
    that nothing fits a text on another subject. Other taggers' tags are taken as they are.
    """
    found, parts = dict[str, list[Guesses]](), by_reach(task)
    for name, tagger in made(panel, task.corpus, say):
        is_ours = panel[name] in (BUILT_IN | WITH_MODEL).values()
        found[name] = [guesses(tagger, part) for part in (parts if is_ours else [task])]
    ours = [name for name in found if panel[name] in (BUILT_IN | WITH_MODEL).values()]
    votes = {name: ballots(one[one.tag], task) for name, (one, *_) in found.items() if name not in ours}
    if ours:
        relevance = Relevance.of(task)
        if unfit := len(relevance.unfit):
            say(f"Nothing in {task.vocabulary} fits {unfit:,} of them, which seem to be on another subject.")
        temper = partial(tempered, by_meaning=any(panel[name] in WITH_MODEL.values() for name in ours))
        joined = (Guesses.joined([*map(temper, found[name], parts)]) for name in ours)
        lists = shortlisted([*map(relevance.of_guesses, joined)])
        for name, one in zip(ours, lists, strict=True):
            votes[name] = ballots(one, task, relevance.unfit)
    return {name: votes[name] for name in found}


@dataclass(frozen=True)
class Outcome:
    tagger: str
    tagged: int
    abstained: int
    votes: Counts

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"votes": self.votes.model_dump()}


class Run(ExitStack):
    """Holds a key for each tagger of a panel until it is closed."""

    def __init__(self, client: Client, panel: Panel, say: Say = quiet, *, on_worker: bool = False) -> None:
        """A worker's environment was set by an admin. Any other names an endpoint on the caller's authority."""
        super().__init__()
        self._models = {name: one for name, one in panel.items() if isinstance(one, LanguageModel)}
        if self._models and not (on_worker or client.me().admin):
            raise InputError(
                "only an admin may say where texts are sent; give --job to use the worker's endpoint"
            )
        self._panel = {name: one for name, one in panel.items() if name not in self._models}
        self._client, self._say = client, say
        with ExitStack() as keys:
            self._own = {
                name: keys.enter_context(
                    acting_as(
                        client, name, (inspect.getdoc(factory) or name).split("\n")[0], family_of(factory)
                    )
                )
                for name, factory in panel.items()
            }
            self.push(keys.pop_all())

    def tag(self, task: Task) -> list[Outcome]:
        """Returns once the consensus includes the votes. If a tagger fails, none has uploaded."""
        self._say(
            f"Tagging {len(task.wanted):,} resources with {len(task.corpus.concepts):,} concepts, in {task.scope}."
        )
        found, answered = cast(self._panel, task, self._say), dict[str, Task]()
        for name, model in self._models.items():
            answers = model.answers(task, retrievers(task.corpus), self._say)
            # A request that failed or was not sent is no abstention, so that resource keeps its votes.
            answered[name] = replace(task, wanted={url: task.wanted[url] for url in answers})
            found[name] = ballots_of(answers)
        self._say("Uploading, and waiting for the consensus.")
        exists = any(scope.name == task.scope for scope in self._client.scopes.list())
        before = self._client.scopes.tensor(task.scope) if exists else None
        outcomes, versions = [], dict[str, int]()
        for name, tags in found.items():
            votes = Counts()
            for receipt in _upload(self._own[name], name, answered.get(name, task), tags, before):
                versions |= receipt.versions
                votes += receipt.counts.get("votes", Counts())
            tagged = len(np.unique(tags.votes.resource[tags.votes.yes]))
            outcomes.append(
                Outcome(name, tagged, len(task.wanted) - len(np.unique(tags.coverage.resource)), votes)
            )
        self._client.scopes.wait_for(versions)
        return outcomes

    def watch(
        self, read: Callable[[], list[Task]], done: list[Task], seconds: float
    ) -> Iterator[list[Outcome]]:
        """Tag again whenever content or people's votes have changed. It outlasts a restart of the server."""
        digests = {task.scope: task.digest() for task in done}
        while True:
            time.sleep(seconds)
            try:
                for task in read():
                    if (digest := task.digest()) != digests.get(task.scope):
                        yield self.tag(task)
                        digests[task.scope] = digest
            except UnreachableError as error:
                self._say(f"Still watching: {error}")


def tags_of(tensor: Tensor | None, name: str) -> Picks:
    """The actor's tags as they stand."""
    actors = [voter.name for voter in tensor.actors] if tensor else []
    held = Picks()
    if tensor and name in actors:
        votes = tensor.votes[(tensor.votes.actor == actors.index(name)) & tensor.votes.yes]
        for resource, concept, score in zip(
            votes.resource, votes.concept, np.nan_to_num(votes.score, nan=1), strict=True
        ):
            held.setdefault(tensor.resources[resource], {})[tensor.concepts[concept]] = float(score)
    return held


def _upload(own: Client, name: str, task: Task, tags: Ballots, before: Tensor | None) -> Iterator[Receipt]:
    """Only this run's resources are written to, because a run on another collection may be uploading too."""
    send = partial(own.upload, vocabulary=task.vocabulary, relation=task.relation, skip_unknown=True)
    keys = [concept.key for concept in task.corpus.concepts]
    abstained = _covered_beyond(before, name, ()) - {tags.resources[at] for at in tags.coverage.resource}
    if stale := sorted((abstained | _covered_beyond(before, name, keys)) & task.wanted.keys()):
        # An empty answer retracts a resource's votes. In a derived upload it retracts the coverage as well.
        yield send([(url, None) for url in stale], derived=True)
    if len(tags.coverage):
        yield send(tags, known=keys)


def _covered_beyond(tensor: Tensor | None, name: str, keys: Collection[str]) -> set[str]:
    """The resources for which the actor had other concepts to choose from, such as headings or other grades."""
    actors = [voter.name for voter in tensor.actors] if tensor else []
    if not tensor or name not in actors:
        return set()
    beyond = ~np.isin(tensor.concepts, list(keys))
    wider = [at for at, span in enumerate(tensor.spans) if beyond[span].any()]
    looked = tensor.coverage[tensor.coverage.actor == actors.index(name)]
    return {tensor.resources[at] for at in looked.resource[np.isin(looked.span, wider)]}


def tag(
    client: Client,
    vocabulary: str,
    panel: Panel | Sequence[str] | str = "all",
    *,
    relation: str | None = None,
    kinds: Collection[str] = (),
    under: str | None = None,
    collection: str | None = None,
    within: Sequence[str] = (),
    headings: bool = False,
) -> list[Outcome]:
    """Run some taggers, by name or as factories, and return once the consensus includes their votes."""
    task = read_task(
        client,
        vocabulary,
        relation,
        kinds=kinds,
        under=under,
        collection=collection,
        within=within,
        headings=headings,
    )
    if not isinstance(panel, Mapping):
        panel = named(panel) if isinstance(panel, str) else named(*panel)
    with Run(client, panel) as run:
        return run.tag(task)
