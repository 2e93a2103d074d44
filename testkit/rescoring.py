"""Rescoring without a server."""

from dataclasses import replace

import numpy as np

from linkify.consensus.changes import EVERY_TARGET, Changes, Touched
from linkify.consensus.publication import Published
from linkify_combiner.engine.rescoring import rescore


def with_ids(tensor):
    """Node ids for a tensor made offline: each position plus one."""
    _, resources, concepts = tensor.shape
    return replace(tensor, resource_ids=np.arange(resources) + 1, concept_ids=np.arange(concepts) + 1)


def restricted(tensor, resources):
    votes, coverage = (rows[np.isin(rows.resource, resources)] for rows in (tensor.votes, tensor.coverage))
    return replace(tensor, votes=votes, coverage=coverage)


def rescored(last, tensor, resources):
    """The provisional results of all pairs of these resources, by node id."""
    touched = Touched(tensor.resource_ids[resources], np.full(len(resources), EVERY_TARGET))
    nothing = Published(0, last.pairs[:0])
    return rescore(Changes(restricted(tensor, resources), touched, nothing, last.weights, last.skills)).pairs
