import csv
import io
from contextlib import contextmanager

import pytest

from linkify import ApiError
from linkify.consensus.publication import TOLERANCE


@contextmanager
def refused(status, match=None):
    with pytest.raises(ApiError, match=match) as caught:
        yield caught
    assert caught.value.status == status, caught.value.problem


def read_tags(text, base_url=""):
    rows = csv.DictReader(io.StringIO(text.decode("utf-8-sig") if isinstance(text, bytes) else text))
    return {
        (row["resource"].removeprefix(base_url), row["concept"]): (
            float(row["probability"]),
            row["accepted"] == "1",
        )
        for row in rows
    }


def assert_same_tags(served, offline):
    assert served.keys() == offline.keys()
    assert [pair for pair in served if served[pair][1] != offline[pair][1]] == []
    assert max((abs(served[pair][0] - offline[pair][0]) for pair in served), default=0) <= TOLERANCE
