"""The links that an import makes of a table's columns of parents and tags."""

import pytest

from tests.harness.live import SITE


@pytest.fixture
def send(api, tmp_path):
    def send(text, vocabulary=None, client=api.admin):
        (tmp_path / "unit.csv").write_text(text)
        return client.import_file(tmp_path / "unit.csv", vocabulary)

    return send


def tags(api, vocabulary):
    return {(resource, concept) for _, resource, concept in api.yeses(f"about:{vocabulary}")}


def test_parents_are_linked_and_unknown_ones_named(api, send):
    api.course()
    receipt = send("id,name,parent_id,owner\nx,X,a,me\ny,Y,x,me\nz,Z,gone,me\n", "topics")
    assert (receipt.counts["concepts"].added, receipt.counts["votes"].added) == (3, 2)
    assert receipt.notes == [
        "Left out the column 'owner'.",
        "Links to 1 unknown concepts are left out: 'gone' (line 4)",
    ]


@pytest.mark.parametrize(("given", "vocabulary"), [(None, "unit-tags"), ("new", "new")])
def test_tags_make_a_vocabulary_and_repeat_harmlessly(api, send, given, vocabulary):
    text = f'url,title,tags\n{SITE}1,One,heat; C#\n{SITE}2,Two,"Work, energy and power"\n{SITE}3,Three,Heat\n'
    send(text, given)
    assert tags(api, vocabulary) == {
        ("1", "heat"),
        ("1", "C#"),
        ("2", "Work, energy and power"),
        ("3", "heat"),
    }
    assert not any(one.added or one.changed for one in send(text, given).counts.values())


def test_a_stored_vocabulary_gains_no_concepts_from_tags(api, send):
    api.course()
    api.admin.concepts.create(vocabulary="topics", key="d", label="Acids, bases")
    receipt = send('key,title,Tag 1,Tag 2,keywords\nr1,r1,a,b,\nr2,r2,typo,,"Acids, bases, c"\n', "topics")
    assert tags(api, "topics") == {("r1", "a"), ("r1", "b"), ("r2", "c"), ("r2", "d")}
    assert receipt.notes == ["Links to 1 unknown concepts are left out: 'typo' (line 3)"]


def test_a_site_s_tags_need_a_stored_vocabulary(api, send):
    api.course()
    site, text = api.actor("shop", "site"), f"url,tags\n{SITE}1,a|b\n"
    receipt = send(text, client=site)
    assert receipt.counts["resources"].added == 1
    assert "tags are left out" in receipt.notes[0]
    assert send(text, "topics", site).counts["votes"].added == 2
