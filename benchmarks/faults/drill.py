"""One drill: faults under load, and then the reckoning."""

import random
import re
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults.faults import CUT_OFF, Faults, within
from benchmarks.faults.load import Load
from benchmarks.faults.model import Report
from benchmarks.faults.stacks import Stack, running
from linkify import Client
from linkify.consensus.publication import TOLERANCE
from linkify.consensus.result import Pairs
from linkify_combiner import combine

RECOVERY = 30
"""Seconds from the last fault in which everything must be right again."""

_LEFTOVERS = {
    "stale scopes": "scopes WHERE version > combined_version",
    "stagings": "stagings",
    "open batches": "batches WHERE number IS NULL",
    "staged nodes": "nodes WHERE status = 'staged'",
}
_RUINS = {
    "keys of jobs that have ended": "keys WHERE lease IS NOT NULL",
    "nodes of an upload that was cut off": f"nodes WHERE url = '{CUT_OFF}'",
    **{
        f"rows of {book} whose batch is gone": f"{book} WHERE added NOT IN (SELECT id FROM batches)"
        " OR removed NOT IN (SELECT id FROM batches)"
        for book in ("votes", "coverage")
    },
}


def drill(name: str, logs: Path, faults: int | None = None, seed: int = 0, *, mount: bool = True) -> Report:
    """Faults come in shuffled rounds of one of each kind; by default, one round."""
    report, dice = Report(), random.Random(seed)
    with running(name, logs, mount=mount) as stack, ExitStack() as parts:
        load = Load(stack, report, seed, parts)
        breaker = Faults(load, dice)
        kinds = breaker.kinds()
        rounds = [kind for _ in range(faults or 1) for kind in dice.sample(list(kinds), len(kinds))]
        with load.running():
            for kind in rounds[:faults]:
                time.sleep(dice.uniform(0.2, 1.5))
                try:
                    kinds[kind]()
                except Exception as error:  # What a long drill has found so far is still worth the reckoning.
                    report.breaches.append(f"the drill ended early, at {kind!r}: {error!r}")
                    break
                report.faults[kind] += 1
            last = time.monotonic()
        within(last + RECOVERY - time.monotonic(), lambda: time.sleep(0.2) or not _found(stack, _LEFTOVERS))
        report.settled_in = time.monotonic() - last
        report.expect(report.settled_in <= RECOVERY, f"it had not settled after {RECOVERY} s")
        breaker.jobs.check()
        within(RECOVERY, lambda: not _found(stack, _LEFTOVERS))  # What the last job wrote is being combined.
        report.breaches += [f"there are {what}" for what in _found(stack, _LEFTOVERS | _RUINS)]
        for scope in {writer.scope for writer in load.writers}:
            load.auditor.check(scope)
        for scope in stack.admin.scopes.list():
            compare_with_offline(stack.admin, scope.name, report)
        for part in (*stack.apis, *stack.combiners, *stack.workers):
            report.expect(part.process.poll() is None, f"{part.log.name} has ended by itself")
    for log in logs.glob("*.log"):
        report.expect(
            not re.search(r'Traceback|"status":500', log.read_text()), f"{log.name} has a traceback or a 500"
        )
    return report


def _found(stack: Stack, things: dict[str, str]) -> list[str]:
    return [what for what, where in things.items() if stack.rows(f"SELECT 1 FROM {where} LIMIT 1")]


def compare_with_offline(client: Client, scope: str, report: Report) -> None:
    tensor = client.scopes.tensor(scope)
    pairs = combine(tensor).pairs
    ends = tensor.resource_ids[pairs.resource], tensor.concept_ids[pairs.concept]
    offline = _by_link(Pairs(*ends, pairs.probability, pairs.accepted))
    published = _by_link(client.scopes.consensus(scope).pairs)
    report.expect(
        offline.keys() == published.keys(), f"{scope} has other links than an offline combine gives"
    )
    gap = max((abs(offline[link] - published[link]) for link in offline.keys() & published.keys()), default=0)
    report.expect(gap <= TOLERANCE, f"{scope} is {gap:.4f} from an offline combine")
    report.widest_gap = max(report.widest_gap, gap)


def _by_link(pairs: Pairs) -> dict[tuple[int, int, bool], float]:
    links = zip(pairs.resource.tolist(), pairs.concept.tolist(), pairs.accepted.tolist(), strict=True)
    return dict(zip(links, pairs.probability.tolist(), strict=True))
