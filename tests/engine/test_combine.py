import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from linkify.errors import InputError
from linkify_combiner import combine
from testkit.synthetic import world

VOTES = world(0, 11, 120, 12, 0.2).votes


def test_majority_of_an_array_is_its_mean_in_its_own_order():
    votes = world(0, 11, 2500, 12, 0.2).votes
    np.testing.assert_allclose(combine(votes, "majority").to_dense(), votes.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize(
    "data",
    [
        VOTES.astype(np.uint8),
        VOTES * 0.8 + 0.1,
        np.asfortranarray(VOTES),
        VOTES.tolist(),
        list(VOTES),
        [sparse.csc_matrix(matrix) for matrix in VOTES],
        [sparse.coo_array(matrix * 0.8 + 0.1) for matrix in VOTES],
        [sparse.dok_array(matrix) for matrix in VOTES],
    ],
)
def test_every_form_of_a_matrix_gives_one_result(data):
    np.testing.assert_array_equal(combine(data).to_dense(), combine(VOTES).to_dense())


def test_nan_and_masks_mean_did_not_look():
    data = np.array([[[1, 0.2]], [[np.nan, 0.4]], [[np.nan, np.nan]]])
    masked = np.ma.masked_array(np.nan_to_num(data), np.isnan(data))
    assert combine(data, "majority").to_dense().tolist() == [[1, 0]]
    assert combine(masked, "majority", cutoff=0.4).to_dense().tolist() == [[1, 0.5]]


def test_frames_rows_files_and_tensors_give_the_arrays_result(tmp_path):
    votes = VOTES | ~VOTES.any(axis=2, keepdims=True)
    frame = pd.DataFrame(np.argwhere(votes), columns=["actor", "resource", "concept"]).map("{:03}".format)
    frame.to_csv(tmp_path / "votes.csv", index=False)
    expected = combine(votes)
    (tmp_path / "tensor").write_bytes(expected.tensor.to_bytes())
    for data in (frame, frame.to_dict("records"), str(tmp_path / "votes.csv"), tmp_path / "tensor"):
        np.testing.assert_array_equal(combine(data).to_dense(), expected.to_dense())


def test_tags_and_actors_come_back_as_frames():
    frame = pd.DataFrame({"actor": [*"abc"], "resource": "007", "concept": [*"xxy"]})
    result = combine(frame, "majority", threshold=0.3)
    assert result.tags.round(2).to_numpy().tolist() == [["007", "x", 0.67, True], ["007", "y", 0.33, True]]
    assert list(result.tags) == ["resource", "concept", "probability", "accepted"]
    assert result.actors.set_index("actor").miss_rate.round(2).to_dict() == {"a": 0.33, "b": 0.33, "c": 0.67}
    assert combine(frame, reviewed=[("007", "y")]).tags.probability.tolist() == [0, 1]


def test_a_tensor_keeps_its_settings_unless_told_otherwise():
    tensor = combine(VOTES, "majority", threshold=0.9).tensor
    assert combine(tensor).tensor.settings == tensor.settings
    assert combine(tensor, "em").tensor.settings == tensor.settings.model_copy(update={"method": "em"})


@pytest.mark.parametrize("shape", [(0, 3, 2), (2, 0, 2), (2, 3, 0), (2, 3, 2)])
def test_an_array_without_votes_has_no_tags(shape):
    result = combine(np.zeros(shape, bool))
    assert (result.to_dense().shape, len(result.tags), len(result.actors)) == (shape[1:], 0, shape[0])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (VOTES[0], {}, r"got shape \(120, 12\)"),
        (VOTES.astype(str), {}, "booleans or numbers"),
        ([VOTES[0], VOTES[1, :5]], {}, "differ in shape"),
        ([sparse.eye(2), sparse.eye(3)], {}, "one shape"),
        (VOTES, {"method": "best guess"}, "the methods are"),
        (VOTES, {"threshold": 2}, "`threshold` is 2"),
        (VOTES, {"reviewed": VOTES[0, :5]}, "dense array of shape"),
        ([("r", "x")], {"reviewed": VOTES}, "go by name"),
        ("no-such-votes.csv", {}, "no-such-votes.csv"),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises(InputError, match=message):
        combine(data, **options)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, linkify_combiner; print(*{'arq', 'httpx', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
