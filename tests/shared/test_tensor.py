"""What a tensor knows from outside its scope, in memory and on the wire."""

from dataclasses import replace

import numpy as np
import orjson
import pytest
import safetensors.numpy

from linkify.consensus.tensor import Coverage, Tensor, Votes
from linkify.errors import InputError
from linkify.schemas.consensus import Voter

SVM = Voter(name="svm", family="words", tested=10, upheld=2.5)
ZEROS = np.zeros(3, np.int32)
TENSOR = Tensor(
    [SVM],
    ["c", "a", "b"],
    ["x"],
    Votes(ZEROS, np.arange(3), ZEROS, np.ones(3, np.bool_), np.full(3, np.nan)),
    Coverage(ZEROS[:0], ZEROS[:0], ZEROS[:0]),
    [],
    reviewed_elsewhere=np.array([0, 1]),
)


def test_families_records_and_reviews_elsewhere_survive_sorting_and_the_wire():
    for tensor in (TENSOR.canonical(), Tensor.from_bytes(TENSOR.to_bytes())):
        assert tensor.actors == [SVM]
        assert [tensor.resources[at] for at in tensor.reviewed_elsewhere] == ["a", "c"]


def test_a_tensor_without_them_loads():
    arrays = safetensors.numpy.load(TENSOR.to_bytes())
    del arrays["reviewed_elsewhere"]
    actor = {"name": "svm", "kind": "algorithm", "expert": False, "muted": False}
    meta = orjson.loads(arrays["meta"].tobytes()) | {"actors": [actor]}
    arrays["meta"] = np.frombuffer(orjson.dumps(meta), np.uint8)
    tensor = Tensor.from_bytes(safetensors.numpy.save(arrays))
    assert (tensor.actors, len(tensor.votes)) == ([Voter(name="svm")], 3)
    assert tensor.reviewed_elsewhere.tolist() == []


def test_a_review_of_an_unknown_resource_is_refused():
    with pytest.raises(InputError, match="`reviewed_elsewhere` must hold positions from 0 to 2"):
        Tensor.from_bytes(replace(TENSOR, reviewed_elsewhere=np.array([3])).to_bytes())
