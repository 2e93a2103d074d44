"""A vote's reason goes wherever the vote goes."""

import pytest
import sqlalchemy as sa

from linkify import limits
from linkify.errors import InputError
from linkify.votes import ballots
from linkify_api.backups.service import back_up, restore
from linkify_api.db.tables import reasons
from linkify_api.ledger.history import forget
from linkify_api.uploads import chunks
from tests.harness.live import SITE


def rows(*cells):
    return [dict(zip(("resource", "concept", "reason", "score"), row, strict=False)) for row in cells]


def given(api, actor="tagger"):
    return {(one.source.key, one.target.key): one.reason for one in api.admin.actors.links(actor)}


def stored(api):
    return api.db.read_now(lambda conn: set(conn.execute(sa.select(reasons.c.text)).scalars()))


def test_a_single_vote_keeps_its_reason_until_it_is_cast_again(api):
    api.course()
    links = api.actor("tagger").links
    link = links.create("r1", "a", vocabulary="topics", score=1, reason=" It adds. ").id
    assert [(vote.score, vote.reason) for vote in links.votes(link)] == [(1, "It adds.")]
    links.disagree(link, reason="It subtracts.")
    assert [(vote.vote, vote.score, vote.reason) for vote in links.votes(link)] == [
        (False, None, "It subtracts.")
    ]
    list(feed := api.admin.actors.links("tagger"))
    links.retract(link)
    assert [(one.retracted, one.reason) for one in feed] == [(True, None)]
    links.agree(link)
    assert given(api) == {("r1", "a"): None}
    with pytest.raises(InputError, match="reason"):
        links.agree(link, reason="x" * (limits.REASON_LENGTH + 1))


def test_reasons_follow_uploads_undos_merges_and_backups(api, tmp_path):
    api.course()
    tagger = api.actor("tagger")
    first = rows(("r1", "a", "one", 0.9), ("r1", "b", ""), ("r2", "a", "two", 0.4), ("r3", "", "no vote"))
    tagger.upload(first, "topics")
    before = {("r1", "a"): "one", ("r1", "b"): None, ("r2", "a"): "two"}
    assert given(api) == before
    assert tagger.upload(first, "topics").counts["votes"].unchanged == 3
    second = tagger.upload(rows(("r1", "a", "é\nnew", 0.9), ("r2", "a", None, 0.4)), "topics", replace=True)
    assert given(api) == {("r1", "a"): "é\nnew", ("r2", "a"): None}
    undone = tagger.undo(second.upload)
    assert given(api) == before
    tagger.undo(undone.upload)
    assert given(api) == {("r1", "a"): "é\nnew", ("r2", "a"): None}
    tagger.upload(first, "topics")

    api.admin.merge("r1", "r2")
    merged = {("r2", "a"): "one", ("r2", "b"): None}
    assert given(api) == merged
    with (tmp_path / "backup.zip").open("wb") as file:
        api.db.read_now(back_up, file, lambda *_: None)
    tagger.upload([("r2", "c")], "topics")
    restore(api.db, tmp_path / "backup.zip", lambda *_: None, force=True)
    assert given(api) == merged


def test_a_reason_is_purged_with_the_history_of_its_vote(api):
    api.course()
    api.actor("tagger").upload(rows(("r1", "a", "gone"), ("r2", "a", "kept")), "topics")
    api.admin.resources.delete(
        next(one.id for one in api.admin.resources.list() if one.key == "r1"), force=True
    )
    api.db.write_now(lambda conn: conn.execute(reasons.update().values(at=0)))
    forget(api.db, 30)
    assert stored(api) == {"gone", "kept"}
    forget(api.db, 0)
    assert stored(api) == {"kept"}


def test_reasons_find_their_votes_across_blocks_and_partitions(api, monkeypatch):
    for name in ("BLOCK_NAMES", "BLOCK_ROWS", "BLOCK_REASONS"):
        monkeypatch.setattr(ballots, name, 3)
    monkeypatch.setattr(chunks, "PARTITION", 4)
    names = [f"r{n}" for n in range(12, 0, -1)]
    api.course(resources=" ".join(names))
    wanted = {(name, key): f"{name} {key}" if key == "a" else None for name in names for key in "ab"}
    cells = [(*pair, reason) for pair, reason in wanted.items()]
    api.actor("tagger").upload(
        rows(*cells, ("unknown", "a", "skipped"), (SITE + "r3", "b", "")), "topics", skip_unknown=True
    )
    assert given(api) == wanted


def test_a_long_reason_is_refused_with_its_line(api, tmp_path):
    api.course()
    (file := tmp_path / "votes.csv").write_text(f"resource,concept,Reason\nr1,a,short\nr2,a,{'x' * 1001}\n")
    with pytest.raises(InputError, match="line 3: a reason may have 1,000 characters"):
        api.admin.upload(file, "topics")


def test_why_and_the_queue_show_reasons(api):
    api.course()
    api.actor("tagger").upload(rows(("r1", "a", "<b>It adds.</b>", 0.6), ("r1", "b", "Other", 0.6)), "topics")
    api.actor("rival").upload([("r1", "b")], "topics")
    api.combine()
    pushes = api.admin.why("r1", "a", vocabulary="topics").pushes
    assert {push.actor: push.reason for push in pushes} == {"tagger": "<b>It adds.</b>", "rival": None}
    (item,) = (one for one in api.admin.reviews.queue("about:topics") if one.resource.key == "r1")
    shown = {
        one.concept.key: [(said.actor, said.vote, said.reason) for said in one.reasons]
        for one in item.candidates
    }
    assert shown["a"] == [("tagger", True, "<b>It adds.</b>")]
