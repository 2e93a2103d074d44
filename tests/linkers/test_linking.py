"""From an import, through `linkify link`, to the explanations that a site gets."""

import threading
from collections import Counter
from contextlib import closing

import pytest

from linkify import limits
from linkify.client import Client
from linkify.errors import ApiError
from linkify_algorithms.linkers import explain, running, same_as, tags
from linkify_algorithms.linkers.library import Linker, Proposal
from linkify_combiner.job import Jobs
from testkit.servers import ADMIN_KEY, Server, eventually
from tests.harness.live import SITE, Live

OURS = [same_as.LINKER, tags.LINKER, explain.LINKER]
SUBJECTS = {
    "fractions": "add fractions with a common denominator: keep the denominator and sum each numerator",
    "circles": "find the circumference of a circle from its radius or diameter, using pi",
    "interest": "compute simple interest on a loan from the principal and the yearly rate",
}


def import_table(api, folder, name, rows, *arguments, **options):
    (file := folder / f"{name}.csv").write_text("\n".join(rows))
    return api.admin.import_file(file, *arguments, **options)


def import_book(api, folder, name):
    """A lesson and an untagged exercise on each subject."""
    rows = ["url,title,kind,text"]
    for key, words in SUBJECTS.items():
        rows.append(f'{SITE}{name}/{key},On {key},section,"{f"Here we {words}. " * 4}"')
        rows.append(f'{SITE}{name}/{key}-1,Q1,exercise,"Now {words}."')
    import_table(api, folder, f"{name}-concepts", ["key,label", *(f"{key},{key}" for key in SUBJECTS)], name)
    receipt = import_table(api, folder, name, rows)
    for key in SUBJECTS:
        api.admin.links.create(f"{SITE}{name}/{key}", key, relation="teaches", vocabulary=name)
    return receipt


@pytest.fixture
def link(api):
    """Runs linkers while a combiner works."""

    def run(collections=(), linkers=OURS):
        done = threading.Event()

        def combine():
            while not done.wait(0.05):
                for scope in api.combiner.scopes.list(stale=True):
                    Jobs(api.combiner).recombine(scope.name)

        (thread := threading.Thread(target=combine)).start()
        try:
            return {one.linker: one for one in running.link(api.admin, collections, linkers=linkers)}
        finally:
            done.set()
            thread.join()
            api.combine()

    return run


def explanations(api, name, **filters):
    return [
        one.node.url.removeprefix(SITE)
        for one in api.admin.recommendations(SITE + name, "explanation", **filters)
    ]


def test_an_untagged_exercise_is_explained_by_its_own_book_and_then_by_another(api, link, tmp_path):
    for name in "ab":
        import_book(api, tmp_path, name)
    assert link()["concept-linker"].links == len(SUBJECTS)
    for key in SUBJECTS:
        assert explanations(api, f"a/{key}-1") == [f"a/{key}", f"b/{key}"]
        assert explanations(api, f"a/{key}-1", collection=["b"]) == [f"b/{key}"]
        assert explanations(api, f"b/{key}") == [f"a/{key}"]
    assert api.admin.recommendations(f"{SITE}a/circles-1", "explanation")[0].reason == "Teaches “circles”."
    again = link().values()
    assert [(one.votes.added, one.votes.changed, one.votes.removed) for one in again] == [(0, 0, 0)] * 3


def test_a_bank_is_explained_by_a_book_on_its_subject_only(api, link, tmp_path):
    import_book(api, tmp_path, "a")
    texts = {"on": "A circle has radius 4. Find its circumference.", "off": "Which king signed Magna Carta?"}
    for name, text in texts.items():
        import_table(api, tmp_path, name, ["url,kind,text", f"{SITE}{name},question,{text}"])
    link(["on", "off"])
    assert (explanations(api, "on"), explanations(api, "off")) == (["a/circles"], [])
    assert explanations(api, "a/circles-1") == []


def test_an_experts_corrections_outlast_a_rerun(api, link, tmp_path):
    import_book(api, tmp_path, "a")
    link()
    api.admin.actors.update(api.admin.me().name, expert=True)
    exercise = f"{SITE}a/circles-1"
    api.admin.links.create(exercise, "circles", relation="assesses", vocabulary="a", vote=False)
    api.admin.links.create(exercise, f"{SITE}a/circles", relation="explained_by", vote=False)
    api.admin.links.create(exercise, "interest", relation="assesses", vocabulary="a")
    assert link()["tag-linker"].votes.removed == 1
    assert explanations(api, "a/circles-1") == ["a/interest"]


def test_the_earliest_lesson_on_a_concept_leads(api, tmp_path):
    import_book(api, tmp_path, "a")
    for lesson in ("interest", "circles"):
        api.admin.links.create(f"{SITE}a/{lesson}", "fractions", relation="teaches", vocabulary="a")
    api.admin.links.create(f"{SITE}a/fractions-1", "fractions", relation="assesses", vocabulary="a")
    api.combine()
    found = api.admin.recommendations(f"{SITE}a/fractions-1", "explanation")
    assert [one.node.title for one in found] == ["On fractions", "On circles", "On interest"]
    assert found[0].score > found[1].score
    assert found[1].reason == "Comes back to “fractions”."


def test_a_video_explains_an_exercise_that_is_about_the_same_concept(api, tmp_path):
    kinds = {"ex1": "exercise", "ex2": "exercise", "plain": "resource", "clip": "video", "page": "section"}
    import_table(api, tmp_path, "concepts", ["key,label", "force,Force"], "physics")
    import_table(api, tmp_path, "site", ["url,kind", *(f"{SITE}{key},{kind}" for key, kind in kinds.items())])
    api.admin.upload([(SITE + key, "force") for key in kinds if key != "page"], "physics")
    api.combine()
    assert explanations(api, "ex1") == explanations(api, "ex1", collection=["site"]) == ["clip"]
    api.admin.upload([(f"{SITE}page", "force")], "physics", relation="teaches")
    api.combine()
    assert explanations(api, "ex1") == ["page", "clip"]


def test_a_worked_example_that_two_books_share_is_offered_once(api, link, tmp_path):
    import_book(api, tmp_path, "a")
    link()
    texts = {"one": "Add 1/2+1/3.", "copy": "Add 1/2+1/3.", "other": "Add 1/4+2/5."}
    rows = ["url,kind,text", *(f"{SITE}{key},exercise,{text}" for key, text in texts.items())]
    import_table(api, tmp_path, "worked", rows)
    for key in texts:
        api.admin.links.create(f"{SITE}a/fractions-1", SITE + key, relation="explained_by")
    api.combine()
    assert explanations(api, "a/fractions-1", collection=["worked"]) == ["one", "other"]


def test_a_reason_prefers_a_concept_that_is_not_the_lessons_title(api, tmp_path):
    import_table(api, tmp_path, "concepts", ["key,label", "all,Circles", "part,Find a radius"], "a")
    import_table(
        api, tmp_path, "a", ["url,title,kind", f"{SITE}l,3.1 Circles,section", f"{SITE}q,Q,exercise"]
    )
    for key, relation in (("l", "teaches"), ("q", "assesses")):
        api.admin.upload([(SITE + key, "all"), (SITE + key, "part")], "a", relation=relation)
    api.combine()
    assert api.admin.recommendations(f"{SITE}q", "explanation")[0].reason == "Teaches “Find a radius”."


def test_related_leaves_out_the_linkers_explanations_unless_asked_or_backed(api, link, tmp_path):
    import_book(api, tmp_path, "a")
    link()
    exercise, lesson = f"{SITE}a/circles-1", f"{SITE}a/circles"

    def relations(url, **filters):
        return sorted(one.relation for one in api.admin.related(url, **filters))

    assert relations(exercise) == relations(exercise, descendants=True) == ["assesses"]
    assert relations(lesson) == ["teaches"]
    assert relations(exercise, relation="explained_by") == ["explained_by"]
    assert relations(exercise, trust="explanation-linker") == ["explained_by"]
    api.admin.links.create(exercise, lesson, relation="explained_by")
    api.combine()
    assert relations(exercise) == ["assesses", "explained_by"]


@pytest.mark.parametrize("relation", ["related_to", "easier_than"])
def test_a_run_in_many_chunks_replaces_the_last(api, link, tmp_path, monkeypatch, relation):
    import_book(api, tmp_path, "a")
    monkeypatch.setattr(limits, "REPLACED_REASONS", 2)
    ids = [one.id for one in api.admin.resources.list()]
    for step in (1, 2):
        wanted = [
            Proposal(one, relation, other, 0.5, f"{one}") for one, other in zip(ids, ids[step:], strict=False)
        ]
        link(linkers=[Linker("a-linker", "Links.", [relation], lambda _, wanted=wanted: wanted)])
        stored = Counter(
            (one.source.id, one.target.id, vote.reason)
            for one in api.admin.links.list(relation=relation)
            for vote in api.admin.links.votes(one.id)
            if vote.actor == "a-linker"
        )
        assert stored == Counter((one.source, one.target, one.reason) for one in wanted)


def test_an_unknown_collection_is_refused(link):
    with pytest.raises(ApiError, match="nowhere"):
        link(["nowhere"])


def test_linkers_votes_keep_no_import_from_being_undone(api, link, tmp_path):
    import_book(api, tmp_path, "a")
    rows = [
        "url,kind,text",
        *(f"{SITE}q{at},question,Find the circumference of a circle from its radius {at}." for at in (1, 2)),
    ]
    receipt = import_table(api, tmp_path, "bank", rows)
    link()
    assert explanations(api, "q1") == ["a/circles"]
    api.admin.resources.delete(next(api.admin.resources.list(url=f"{SITE}a/circles-1")).id)
    assert api.admin.undo(receipt.upload).counts["resources"].removed == 2
    api.combine()
    link()
    assert list(api.admin.resources.list(url=f"{SITE}q1")) == []


def test_without_a_worker_many_imports_leave_one_waiting_job(database_url, tmp_path):
    with Live(database_url, link_after_import=600) as api:
        for name in "ab":
            import_book(api, tmp_path, name)
        (job,) = eventually(lambda: list(api.admin.jobs.list()))
        assert (job.kind, job.state, api.worker().jobs.waiting()) == ("link", "queued", [])


def test_a_worker_links_what_was_imported(tmp_path):
    with (
        closing(Server("serve", tmp_path, link_after_import=0.1)) as server,
        Client(server.wait_until_ready().url, ADMIN_KEY) as admin,
    ):
        rows = [f'{SITE}{key},section,"{f"Here we {words}. " * 4}"' for key, words in SUBJECTS.items()]
        (file := tmp_path / "a.csv").write_text(
            "\n".join(
                [
                    "url,kind,text",
                    *rows,
                    f"{SITE}q,question,Find the circumference of a circle from its radius.",
                ]
            )
        )
        admin.import_file(file)
        admin.jobs.wait(eventually(lambda: list(admin.jobs.list(kind="link")))[0].id)
        assert admin.recommendations(f"{SITE}q", "explanation")[0].node.url == f"{SITE}circles"
