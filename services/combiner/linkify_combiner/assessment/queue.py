"""The two review queues: the resources whose review helps most, and those that are still unresolved."""

import numpy as np

from linkify.assessment import AUDIT_SIZE, REASONS, Disputes, Gains, Queue, Unresolved, audits_due
from linkify.columnar.arrays import Bools, Floats, Ints, distinct, distinct_rows
from linkify_combiner.assessment.audit import Sample
from linkify_combiner.assessment.status import Status

LENGTH, MOST_UNRESOLVED = 2_000, 100_000
"""The most entries that are published of each of the two queues. Every run refills them."""
_LEAST_EXPECTED, _STRICTNESS = 0.1, 10


def gain(status: Status, f1: float) -> Floats:
    """How much each resource's review is expected to help, up to a common factor.

    F1 = 2 TP / (2 TP + FP + FN). Adding a missing tag raises it by (2 - F1), and removing a wrong one by F1, each
    over that denominator. But a model cannot say how much it lacks where no actor found the tag. So once reviews
    show that nearly every resource has a tag, the resources whose best tag is least certain rank first instead
    (Lewis and Gale 1994).
    """
    pairs, best = status.pairs, np.zeros(len(status.missing))
    np.maximum.at(best, pairs.resource, pairs.probability)
    have_one = status.total(pairs.accepted)[status.reviewed] > 0
    tagged = float(have_one.sum() / (len(have_one) + 1)) ** _STRICTNESS
    expected = (2 - f1) * status.missing + f1 * status.wrong
    return (max(1 - tagged, _LEAST_EXPECTED) * expected + 2 * tagged * (1 - best)) * ~status.inherits


def helpful(status: Status, sample: Sample, disputes: Disputes, f1: float) -> Queue:
    """The review queue: resources on which experts are tied, then doubtful ones, with audit resources mixed in."""
    if not status.tensor.tags:
        return Queue(np.empty(0, np.intp), np.empty(0, np.intp))
    chosen = dict.fromkeys(
        distinct(disputes.resource[disputes.yes == disputes.no])[:LENGTH].tolist(), "disputed"
    )
    worth = gain(status, f1).round(9)
    ranked = np.argsort(-worth, kind="stable")
    doubtful = iter(ranked[~status.reviewed[ranked] & (worth[ranked] > 0)][: 2 * LENGTH].tolist())
    audit_order = iter(sample.waiting[:AUDIT_SIZE].tolist())
    done, audited = int(status.reviewed.sum()), len(sample)
    for resource in doubtful:
        while audited < audits_due(done):
            if (to_audit := next(audit_order, None)) is None:
                break
            audited, done = audited + 1, done + (to_audit not in chosen)
            chosen.setdefault(to_audit, "audit")
        done += resource not in chosen
        chosen.setdefault(resource, "doubtful")
        if len(chosen) >= LENGTH:
            break
    return Queue(
        np.array(list(chosen), np.intp), np.array([REASONS.index(why) for why in chosen.values()], np.intp)
    )


def gains(status: Status, sample: Sample, by_stratum: list[Sample], f1: float) -> Gains:
    """What the API needs to order sets of resources. Only it knows which resources belong together."""
    if not status.tensor.tags:
        return Gains.none()
    likeliest = status.pairs[np.argsort(-status.pairs.probability, kind="stable")]
    best = likeliest[distinct_rows(likeliest.resource)]
    guess = np.full(len(status.reviewed), -1)
    guess[best.resource] = best.concept
    waiting = sample.waiting[:MOST_UNRESOLVED]
    audited = np.zeros(len(guess), np.int64)
    for stratum in by_stratum:
        audited[stratum.population] = len(stratum)
    return Gains(waiting, gain(status, f1)[waiting].round(4), guess[waiting], audited[waiting])


def is_unresolved(status: Status) -> Bools:
    pairs = status.pairs
    waits: Bools = (
        ~status.reviewed & ~status.inherits & (status.total(status.ruling > 0) == 0) & status.tensor.tags
    )
    if status.tensor.settings.precision:
        # With a target precision, a resource needs review only if it is likely to lack a tag.
        waits &= (status.missing >= 0.5) | ((status.total(pairs.accepted) == 0) & (status.missing >= 0.25))
    return waits


def unresolved(status: Status) -> Unresolved:
    pairs = status.pairs
    waiting = pairs[is_unresolved(status)[pairs.resource] & (status.ruling == 0) & (pairs.probability > 0)]
    waiting = waiting[np.argsort(-waiting.probability, kind="stable")]
    best = waiting[distinct_rows(waiting.resource)]
    size: Ints = np.bincount(best.concept)[best.concept]
    best = best[np.lexsort((-best.probability, best.concept, -size))[:MOST_UNRESOLVED]]
    return Unresolved(best.resource, best.concept)


def disputes(status: Status) -> Disputes:
    """The links for experts to settle.

    Links held for contradicting the confirmed structure come first, with counts of 0. Then come those on which
    experts disagree, ties first.
    """
    yes, no = status.expert_answers
    split = np.flatnonzero((yes > 0) & (no > 0))
    split = split[np.argsort(np.abs(yes - no)[split], kind="stable")[:MOST_UNRESOLVED]]
    found = Disputes(status.pairs.resource[split], status.pairs.concept[split], yes[split], no[split])
    if not (held := status.result.held):
        return found
    held = held[:MOST_UNRESOLVED]
    none = np.zeros(len(held), np.int32)
    return Disputes(held.resource, held.concept, none, none) + found
