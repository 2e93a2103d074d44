"""What a scope's tensor is told of reviews: under other relations, and from before a concept was added."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from linkify_api.scopes import tensors
from tests.harness.live import SITE

ABOUT, TEACHES = "about:topics", "teaches:topics"


@pytest.fixture
def expert(api):
    """`svm` says that r1 and r2 teach a concept."""
    api.course()
    api.actor("svm").upload([("r1", "a"), ("r2", "a")], "topics", relation="teaches")
    return api.actor("expert", "person", expert=True)


def reviewed(tensor):
    return [tensor.resources[at].removeprefix(SITE) for at in tensor.reviewed_elsewhere]


def resource_id(api, key):
    return next(api.admin.resources.list(url=key)).id


def test_whatever_changes_the_reviews_under_another_relation_raises_the_version(api, expert):
    admin, uploads = api.admin, []
    admin.relations.create(name="shows", label="shows", inverse_label="is shown by", target="concept")
    for change, expected in (
        (lambda: expert.reviews.give(ABOUT, "r2", []), ["r2"]),
        (lambda: uploads.append(expert.upload([("r1", "b")], "topics").upload), ["r1", "r2"]),
        (lambda: expert.undo(uploads[0]), ["r2"]),
        (lambda: admin.actors.update("expert", muted=True), []),
        (lambda: admin.actors.update("expert", muted=False), ["r2"]),
        (lambda: admin.actors.update("expert", expert=False), []),
        (lambda: admin.actors.update("expert", expert=True), ["r2"]),
        (lambda: expert.reviews.withdraw(ABOUT, resource_id(api, "r2")), []),
        (lambda: expert.reviews.give("shows:topics", "r1", ["c"]), ["r1"]),
        (lambda: admin.relations.delete("shows", force=True), []),
        (lambda: expert.reviews.give(ABOUT, "r3", []) and admin.merge("r3", "r1"), ["r1"]),
        (lambda: admin.actors.delete("expert", force=True), []),
    ):
        version = api.version(TEACHES)
        change()
        assert (reviewed(admin.scopes.tensor(TEACHES)), api.version(TEACHES) > version) == (expected, True)


def test_what_is_no_review_of_its_resources_leaves_a_sibling_alone(api, expert):
    api.course(resources="", vocabulary="other")
    version = api.version(TEACHES)
    expert.reviews.give(ABOUT, "r3", ["a"])
    expert.reviews.give("about:other", "r1", ["a"])
    expert.links.create("r1", "b", vocabulary="topics")
    api.actor("student", "person").reviews.give(ABOUT, "r1", ["a"])
    api.actor("lda").upload([("r2", "a")], "topics")
    assert api.version(TEACHES) == version
    expert.reviews.give(TEACHES, "r2", ["a"])
    assert reviewed(api.admin.scopes.tensor(TEACHES)) == []


def test_why_is_told_of_the_review_of_its_resource(api, expert):
    expert.reviews.give(ABOUT, "r2", [])
    concept = int(api.admin.scopes.tensor(TEACHES).concept_ids[0])
    for key, expected in (("r1", []), ("r2", ["r2"])):
        pair = resource_id(api, key), concept
        assert reviewed(api.db.read_now(tensors.build, TEACHES, about=pair)) == expected


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_reviewers_of_sibling_scopes_do_not_deadlock(api, expert):
    api.admin.upload([("svm", "r1", "a", None), ("svm", "r2", "a", None)], "topics")
    second, resource, errors = api.actor("second", "person", expert=True), resource_id(api, "r1"), []
    # The API would try again after a deadlock, so only the driver's errors show one.
    sa.event.listen(
        api.db.backend.engine, "handle_error", lambda error: errors.append(error.original_exception)
    )

    def review(client, scope):
        for _ in range(8):
            client.reviews.give(scope, "r1", ["b"])
            client.upload([("r2", "b")], "topics", relation=scope.partition(":")[0], replace=True, force=True)
            client.reviews.withdraw(scope, resource)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(review, (expert, second), (ABOUT, TEACHES)))
    assert errors == []
    assert [reviewed(api.admin.scopes.tensor(scope)) for scope in (ABOUT, TEACHES)] == [["r2"], ["r2"]]


def test_a_one_of_review_that_found_nothing_stays_in_the_tensor_when_a_concept_is_added(api):
    api.course(concepts="a b", one_of=True)
    api.actor("expert", "person", expert=True).reviews.give(ABOUT, "r1", [])
    added = api.admin.concepts.create(vocabulary="topics", key="c")
    api.actor("svm").upload([("r2", "c")], "topics")
    about = api.db.read_now(tensors.build, ABOUT, about=(resource_id(api, "r1"), added.id))
    for tensor in (api.admin.scopes.tensor(ABOUT), about):
        (actor,), (span,) = (
            column[tensor.coverage.resource == 0] for column in (tensor.coverage.actor, tensor.coverage.span)
        )
        assert (tensor.resources[0], tensor.actors[actor].expert) == (SITE + "r1", True)
        assert ([tensor.concepts[at] for at in tensor.spans[span]], tensor.concepts) == (
            ["a", "b"],
            ["a", "b", "c"],
        )
