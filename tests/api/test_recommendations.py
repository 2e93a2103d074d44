"""The endpoint, whatever is wanted. What each want picks is tested in a file of its own."""

from tests.harness.checks import refused
from tests.harness.live import SITE

WANTS = ("practice", "explanation", "prerequisites")


def test_a_resource_without_links_gets_an_empty_list(api):
    api.course(resources="r1 r2")
    assert [api.admin.recommendations(SITE + "r1", want) for want in WANTS] == [[], [], []]


def test_bad_questions_name_their_fault(api):
    api.course(resources="r1")
    ask = api.admin.recommendations
    with refused(404, "nowhere"):
        ask(SITE + "nowhere")
    with refused(404, "No collection is named 'algebr'"):
        ask("r1", collection="algebr")
    with refused(404, "No collection is named 'algebr'"):
        api.admin.recommendations_batch(["r1"], collection="algebr")
    with refused(422, "'practice', 'explanation' or 'prerequisites'"):
        ask("r1", "prerequisite")
    with refused(422, "limit"):
        ask("r1", limit=51)
    http = api.admin.session.http
    assert "either `url` or `id`" in http.get("recommendations").text
    assert "go in its body" in http.post("recommendations/batch?want=explanation", json={"urls": ["r1"]}).text


def test_a_batch_keeps_its_order_and_a_bad_url_costs_the_others_nothing(api):
    api.course(resources="r1 r2")
    urls = ["r2", SITE + "nowhere", "http://[", SITE + "r1"] * 51
    results = api.admin.recommendations_batch(urls)
    assert [result.url for result in results] == urls
    assert [result.found for result in results] == [True, False, False, True] * 51
