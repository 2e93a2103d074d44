"""What is large is read and written a part at a time. Here the parts are tiny, and must change nothing."""

import io
import random

import numpy as np
import pytest

from linkify.columnar.packing import containers
from linkify.votes import ballots
from linkify.votes_file import read_votes
from linkify_api.ledger import edits
from linkify_api.scopes import consensus
from linkify_api.uploads import chunks
from tests.harness.checks import refused
from tests.harness.live import SITE


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch):
    for module, name, size in (
        (ballots, "BLOCK_NAMES", 3),
        (ballots, "BLOCK_ROWS", 5),
        (chunks, "PARTITION", 4),
        (consensus, "_PARTITION", 4),
        (edits, "_RUN", 5),
        (edits, "_FEW_TARGETS", 1),
    ):
        monkeypatch.setattr(module, name, size)


def written(tmp_path, *lines):
    (tmp_path / "votes.csv").write_text("\n".join(lines))
    return tmp_path / "votes.csv"


def test_a_replace_reaches_every_stretch(api):
    rows = [(f"r{n}", f"c{n % 3}") for n in range(20)]
    random.Random(0).shuffle(rows)
    made = api.admin.upload(rows, "topics", create=True, base_url=SITE).counts
    assert (made["resources"].added, made["concepts"].added, made["votes"].added) == (20, 3, 20)
    assert api.yeses() == {("admin", *row) for row in rows}
    rows = [(f"r{n}", f"c{n % 2}") for n in range(3, 17)] + [(f"unknown{n}", "c0") for n in range(9)]
    receipt = api.admin.upload(rows, "topics", base_url=SITE, skip_unknown=True, replace=True, force=True)
    assert receipt.skipped["resources"].names == [name for name, _ in rows[14:]]
    assert api.yeses() == {("admin", *row) for row in rows[:14]}
    assert len(api.said()) == 14 * 3


def test_spellings_in_different_blocks_are_one_resource(api):
    rows = [(f"a{n}", "x", 0.5) for n in range(7)] + [(f"{SITE}a0", "y", 0.5), (f"{SITE}a1", "x", 0.75)]
    counts = api.admin.upload(rows, "topics", create=True, base_url=SITE).counts
    assert (counts["resources"].added, counts["votes"].added, counts["coverage"].added) == (7, 8, 7)
    assert [link.score for link in api.admin.related(f"{SITE}a1", trust="admin")] == [0.75]


def test_errors_in_later_blocks_name_their_line_and_leave_nothing(api, tmp_path):
    lines = ["resource,concept,vote", *(f"{SITE}a{n},x,1" for n in range(7))]
    with refused(422, "line 9: unknown resource 'z' .and 1 more, such as 'b'"):
        api.admin.upload(written(tmp_path, *lines, "z,x,1", "b,x,1"), "topics", create=True)
    with refused(422, f"both yes and no on '{SITE}a6' and 'x', also written 'a6' and 'x'"):
        api.admin.upload(written(tmp_path, *lines, "a6,x,0"), "topics", create=True, base_url=SITE)
    assert list(api.admin.resources.list()) == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-3],
        lambda data: data + b"more",
        lambda data: data + data,
        lambda data: b"".join(list(containers(io.BytesIO(data)))[:-1]),
    ],
)
def test_broken_blocks_are_refused(api, spoil):
    rows = "resource,concept\n" + "".join(f"{SITE}{n},x\n" for n in range(9))
    data = spoil(read_votes(io.BytesIO(rows.encode()), "votes.csv").to_bytes())
    with refused(422, "not a Linkify ballots file"):
        api.admin.session.send("POST", "uploads", {"vocabulary": "topics", "create": True}, body=lambda: data)


def test_rows_of_unknown_resources_are_in_no_stretch():
    rows = "resource,concept\n" + "".join(f"r{n:02},x\n" for n in range(40))
    opened = chunks.ChunkedBallots.open(
        io.BytesIO(read_votes(io.BytesIO(rows.encode()), "votes.csv").to_bytes())
    )
    ids = np.where(np.arange(40) % 4, -1, 100 - np.arange(40))
    found = [(ends, ids[some.votes.resource].tolist()) for ends, some in opened.partitions(ids)]
    assert sorted(one for _, some in found for one in some) == sorted(ids[::4])
    assert all(len(some) <= 4 and all(one in ends for one in some) for ends, some in found)


def test_a_result_in_many_stretches_replaces_the_last(api):
    api.course(resources="r0 r1 r2 r3 r4", concepts="a b c")
    for chance, concepts in ((0.6, "abc"), (0.9, "bc")):
        api.publish({(f"r{n}", concept): chance for n in range(5) for concept in concepts})
    for n in range(5):
        assert [(link.node.key, link.score) for link in api.admin.related(f"r{n}")][:2] == [
            ("b", 0.9),
            ("c", 0.9),
        ]
    assert [link.score for link in api.admin.related("/concepts/topics/c")] == [0.9] * 5
