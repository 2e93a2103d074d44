"""From a learner's question to a path, with the reason for each step."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

import anyio.to_thread
import numpy as np
import sqlalchemy as sa
from scipy.sparse import csr_array, vstack

from linkify.columnar.arrays import Bools, Ints
from linkify.schemas.nodes import Node
from linkify.schemas.paths import LearningPath, PathQuery, Purpose, Step
from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.database import Database
from linkify_api.db.tables import nodes
from linkify_api.nodes.reading import briefs
from linkify_api.paths.advice import Planner
from linkify_api.paths.learner import LearnerState
from linkify_api.paths.matrices import table
from linkify_api.paths.practice import practice
from linkify_api.paths.solver import solving
from linkify_api.paths.solver.estimates import Estimates
from linkify_api.paths.solver.problem import Problem, row
from linkify_api.process_pool import Workers

_LISTED = 1_000


@dataclass(frozen=True)
class Question:
    learner: LearnerState
    goals: Ints
    estimates: Estimates
    assumed: Ints


async def find_path(db: Database, workers: Workers, caller: Caller, asked: PathQuery) -> LearningPath:
    question = await db.read(_question, asked)
    estimates = question.estimates
    if np.isinf(estimates.value[estimates.problem.goals]).any():
        return await db.read(_unreachable, caller, question)
    solution = await anyio.to_thread.run_sync(
        partial(solving.first, estimates, greedy=asked.method == "greedy")
    )
    if not solution.optimal and asked.method != "greedy":
        exact = asked.method == "exact"
        seconds = asked.seconds or (10 if exact else 0.5)
        part, whole = await anyio.to_thread.run_sync(solving.core, estimates, solution, seconds)
        work = partial(solving.improve, part, whole, solution, seconds, searching=0 if exact else 0.8)
        solution = await workers.run(work, patience=seconds) or solution
    return await db.read(_described, caller, question, solution)


def _question(conn: sa.Connection, asked: PathQuery) -> Question:
    learner = LearnerState.of(conn, asked)
    goals, graph = learner.concepts(conn, asked.goals), learner.graph
    planner, advice = (
        Planner(graph.whole, graph.with_groups(goals), learner.known, learner.allowed),
        graph.advice,
    )
    planner.follow(advice.only(advice.introduces[advice.earlier] @ ~learner.presumed))
    problem = planner.problem
    if asked.cost == "count":
        problem = replace(problem, cost=np.ones(len(problem.cost)))
    return Question(learner, goals, Estimates.of(problem), planner.assumed)


def _outline(
    conn: sa.Connection, caller: Caller, question: Question, concepts: list[int]
) -> tuple[dict[int, Node], dict[str, object]]:
    """The concepts as nodes, and the answer's fields about them."""
    graph = question.learner.graph
    shown = briefs(conn, caller, graph.concept_ids[concepts].tolist())
    named = {concept: shown[int(graph.concept_ids[concept])] for concept in concepts}
    groups = defaultdict(list)
    for concept, node in named.items():
        groups[graph.group[concept]].append(node.key)
    together = [keys for keys in groups.values() if len(keys) > 1]
    return named, {
        "concepts": [node.key for node in named.values()],
        "labels": {node.key: node.title for node in named.values()},
        "together": together,
        "note": graph.note,
    }


def _unreachable(conn: sa.Connection, caller: Caller, question: Question) -> LearningPath:
    learner, problem = question.learner, question.estimates.problem
    graph, stuck = learner.graph, np.isinf(question.estimates.value)
    # Narrow the problem to the concepts that cannot be learnt and that block the goals.
    cause = problem.behind(problem.goals[stuck[problem.goals]], ~stuck, np.ones(len(problem.cost), np.bool_))
    untaught = np.diff(cause.teachers.indptr) == 0
    granted = Estimates.of(cause.behind(cause.goals, untaught, np.ones(len(cause.cost), np.bool_)))
    locked = np.isinf(granted.value) & np.isinf(granted.value[granted.problem.goals]).any()
    lacking = untaught if locked.any() else _enough_of(cause, untaught)
    missing, blocked = cause.concepts[lacking][:_LISTED], granted.problem.concepts[locked][:_LISTED]
    wanted = graph.with_prerequisites(np.concatenate([question.goals, missing, blocked])) & ~learner.known
    # What resources need, beyond the goals' own prerequisites, comes first.
    beyond = wanted & graph.with_prerequisites(
        np.flatnonzero(wanted & ~graph.with_prerequisites(question.goals))
    )
    named, outline = _outline(
        conn,
        caller,
        question,
        graph.in_order(np.flatnonzero(beyond)) + graph.in_order(np.flatnonzero(wanted & ~beyond)),
    )
    untaught_anywhere = wanted & (learner.allowed @ graph.whole.teaches == 0)
    gaps = {
        "missing": [node.key for at, node in named.items() if untaught_anywhere[at]],
        "blocked": [named[at].key for at in blocked.tolist()],
    }
    return LearningPath.model_validate(
        outline
        | gaps
        | {"reachable": False, "steps": [], "cost": None, "lower_bound": None, "optimal": False}
    )


def _enough_of(cause: Problem, untaught: Bools) -> Bools:
    """A small subset of the untaught concepts that, if they were taught, would make the goals reachable."""
    gaps, real = np.flatnonzero(untaught), len(cause.cost)
    stand_ins = table(np.arange(len(gaps)), gaps, (len(gaps), len(untaught)))
    mended = replace(
        cause,
        needs=vstack([cause.needs, csr_array(stand_ins.shape, dtype=np.bool_)], format="csr"),
        teaches=vstack([cause.teaches, stand_ins], format="csr"),
        cost=np.append(np.full(real, 1e-3), np.ones(len(gaps))),
        resources=np.arange(real + len(gaps)),
    )
    taken = solving.first(Estimates.of(mended), greedy=False).resources
    return np.isin(np.arange(len(untaught)), gaps[taken[taken >= real] - real])


def _described(
    conn: sa.Connection, caller: Caller, question: Question, solution: solving.Solution
) -> LearningPath:
    learner, whole = question.learner, question.estimates.problem
    graph, part = learner.graph, whole.only(np.searchsorted(whole.resources, solution.resources))
    order, learnt = part.ordered(range(len(part.cost))), set()
    first_taught, needed_by = [], defaultdict(list)
    for number, resource in enumerate(order, 1):
        for need in part.concepts[row(part.needs, resource)].tolist():
            needed_by[need].append(number)
        fresh = [
            concept
            for concept in part.concepts[row(part.teaches, resource)].tolist()
            if concept not in learnt
        ]
        first_taught.append(graph.in_order(np.array(fresh, np.int64)))
        learnt.update(fresh)
    named, outline = _outline(conn, caller, question, [concept for some in first_taught for concept in some])
    ids = graph.resource_ids[part.resources[order]].tolist()
    resources, goals = briefs(conn, caller, ids), set(question.goals.tolist())
    minutes = dict(
        conn.execute(sa.select(nodes.c.id, nodes.c.minutes).where(among(conn, nodes.c.id, ids))).all()
    )
    exercises = practice(conn, caller, learner, [graph.concept_ids[some] for some in first_taught], ids)
    steps = []
    for number, (resource_id, concepts, to_practise) in enumerate(
        zip(ids, first_taught, exercises, strict=True), 1
    ):
        purposes = [Purpose(concept=named[at], goal=at in goals, needed_by=needed_by[at]) for at in concepts]
        steps.append(
            Step(
                number=number,
                resource=resources[resource_id],
                minutes=minutes[resource_id],
                teaches=purposes,
                why=_why(purposes),
                practice=to_practise,
            )
        )
    assumed = graph.concept_ids[question.assumed].tolist()
    shown = briefs(conn, caller, assumed)
    outline["assumed"] = [shown[one] for one in assumed]
    costs = {
        "cost": round(solution.cost, 3),
        "lower_bound": round(solution.cost if solution.optimal else solution.bound, 3),
        "optimal": solution.optimal and not graph.note,
    }
    return LearningPath.model_validate(
        outline | costs | {"reachable": True, "steps": steps, "missing": [], "blocked": []}
    )


def _why(purposes: list[Purpose]) -> str:
    def reason(purpose: Purpose) -> str:
        if purpose.goal:
            return "a goal"
        steps = ", ".join(map(str, purpose.needed_by))
        return (
            f"needed for step{'s' * (len(purpose.needed_by) > 1)} {steps}"
            if steps
            else "learnt together with a goal"
        )

    return (
        "Teaches "
        + "; ".join(f"{purpose.concept.title.rstrip('.')} ({reason(purpose)})" for purpose in purposes)
        + "."
    )
