from concurrent.futures import ThreadPoolExecutor

from testkit.servers import ADMIN_KEY
from tests.harness.checks import refused
from tests.harness.live import SITE, Live


def test_spellings_of_a_url_are_one_resource_and_fragments_are_not(api):
    create = api.admin.resources.create
    first = create(url="https://example.org/page?x=1", title="First")
    again = create(url="HTTPS://Example.ORG:443/page?x=1&utm_source=mail", title="Second")
    assert (again.id, again.title) == (first.id, "First")
    assert create(url="https://example.org/page?x=1#part").id != first.id
    assert (
        create(url="https://youtu.be/abcdefghijk?si=1").id
        == create(url="http://m.youtube.com/watch?v=abcdefghijk").id
    )


def test_a_resource_is_found_by_its_key_and_its_former_names(api):
    made = api.admin.resources.create(url=SITE + "old", key="m1#e1", text="Some text", minutes=3)
    moved = api.admin.resources.update(made.id, url=SITE + "new", key="m2#e1", minutes=None)
    assert (moved.url, moved.text, moved.minutes) == (SITE + "new", "Some text", None)
    for name in (SITE + "old", SITE + "new", "m1#e1", "m2#e1"):
        assert [found.id for found in api.admin.resources.list(url=name)] == [made.id]


def test_two_resources_cannot_share_a_key_or_url(api):
    api.course()
    with refused(409, "key 'r1'"):
        api.admin.resources.create(url=SITE + "other", key="r1")
    with refused(409, "URL"):
        api.admin.resources.update(next(api.admin.resources.list(url="r2")).id, url=SITE + "r1")
    assert len(list(api.admin.resources.list())) == 3


def test_a_concepts_url_survives_a_change_of_host_and_of_key(api, database_url):
    api.course(concepts="")
    concept = api.admin.concepts.create(vocabulary="topics", key="a/b c", label="Ratios", aliases=["rates"])
    assert concept.url == f"{api.url}/concepts/topics/a%2Fb%20c"
    assert api.admin.session.http.get(concept.url).json()["aliases"] == ["rates"]
    api.admin.links.create("r1", concept.url)
    api.admin.concepts.update(concept.id, key="ratios")
    with Live(database_url, public_url="https://tags.example/linkify") as moved:
        client = moved.client(ADMIN_KEY)
        assert client.concepts.get(concept.id).url == "https://tags.example/linkify/concepts/topics/ratios"
        assert [link.node.key for link in client.related(concept.url, trust="admin")] == ["r1"]


def test_a_concepts_url_cannot_become_a_resource(api):
    api.course()
    for key in ("a", "not-yet"):
        with refused(422, "URL of a concept"):
            api.admin.resources.create(url=f"{api.url}/concepts/topics/{key}")


def test_another_sites_url_that_looks_like_a_concepts_is_a_resource(api):
    api.course()
    url = "https://elsewhere.example/concepts/topics/a"
    api.admin.upload([(url, "a")], "topics", create=True)
    api.admin.links.create(url, "r1", relation="related_to")
    assert {link.node.key for link in api.admin.related(url, trust="admin")} == {"a", "r1"}


def test_creating_one_resource_from_many_calls_at_once_makes_one(api):
    def create(turn):
        if turn % 8 == 0:
            api.admin.upload([(f"{SITE}{turn // 8}", "a")], "topics", create=True)
        return api.admin.resources.create(url=f"{SITE}{turn // 8}").id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(create, range(48)))) == 6


def test_ids_are_never_reused(api):
    first = api.admin.resources.create(url=SITE + "x")
    api.admin.resources.delete(first.id)
    with refused(404):
        api.admin.resources.get(first.id)
    assert api.admin.resources.create(url=SITE + "x").id > first.id


def test_paging_misses_nothing_when_rows_come_and_go(api):
    made = [api.admin.resources.create(url=f"{SITE}{n}").id for n in range(7)]
    first = api.admin.session.http.get("resources", params={"limit": 3}).json()
    api.admin.resources.delete(made[0])
    rest = api.admin.session.http.get("resources", params={"limit": 9, "after": first["next"]}).json()
    assert [item["id"] for item in first["items"] + rest["items"]] == made
    assert rest["next"] is None


def test_search_ignores_case_and_accents_and_puts_names_first(api):
    api.course(resources="", concepts="")
    create = api.admin.resources.create
    create(url=SITE + "1", title="Forces", text="Ampère measured the force between wires.")
    create(url=SITE + "2", title="The law of Ampère and its uses")
    api.admin.concepts.create(vocabulary="topics", key="amp", label="Current", aliases=["AMPERE"])
    create(url=SITE + "3", title="电流的测量")
    assert [node.title[:7] for node in api.admin.search("ampere")] == ["Current", "The law", "Forces"]
    assert [node.title for node in api.admin.search("wire AMP")] == ["Forces"]
    assert [node.title for node in api.admin.search("测量")] == ["电流的测量"]
    assert [node.key for node in api.admin.search("amp", kind="concept")] == ["amp"]
    assert len(list(api.admin.resources.list(q="amp"))) == 2


def test_a_sections_number_finds_the_section_first(api):
    titles = {
        "5.6": "exercise",
        "5/6 + 1": "exercise",
        "5.60 Sums": "section",
        "5.6 Ratios and rates": "section",
    }
    for at, (title, kind) in enumerate(titles.items()):
        api.admin.resources.create(url=f"{SITE}{at}", title=title, kind=kind)
    for typed in ("5.6", "section 5.6", "Section 5.6.", "§5.6"):
        assert [node.title for node in api.admin.search(typed)][:2] == ["5.6 Ratios and rates", "5.6"]
    assert api.admin.search("5/6")[0].title == "5/6 + 1"


def test_search_pages_and_follows_edits(api):
    made = [api.admin.resources.create(url=f"{SITE}{n}", title="wave " + "x" * (n % 3)) for n in range(5)]
    api.admin.resources.update(made[0].id, title="particle")
    api.admin.resources.delete(made[1].id)
    seen, after = [], {}
    while after is not None:
        page = api.admin.session.http.get("search", params={"q": "wave", "limit": 1, **after}).json()
        seen += [item["id"] for item in page["items"]]
        after = page["next"] and {"after": page["next"]}
    assert seen == [made[3].id, made[4].id, made[2].id]


def test_query_syntax_in_a_search_is_only_text(api):
    api.admin.resources.create(url=SITE + "1", title="cats or dogs")
    for words in ('"cats', "cats* OR", "dogs:*&", "'cats'--", "(dogs) %"):
        assert len(api.admin.search(words)) == 1
    assert api.admin.search("%_\\") == []


def test_retiring_a_resource_keeps_its_votes_out_of_the_tensor_until_it_returns(api):
    api.course()
    link = api.admin.links.create("r1", "a", vocabulary="topics")
    api.combine()
    api.admin.resources.update(link.source.id, status="retired")
    assert api.admin.related(link.target.id) == []
    assert api.admin.scopes.get("about:topics").stale
    assert api.said() == {}
    api.admin.resources.update(link.source.id, status="live")
    assert api.yeses() == {("admin", "r1", "a")}


def test_deleting_a_vocabulary_takes_its_concepts_and_frees_its_name(api):
    api.course()
    tagger = api.actor("tagger")
    tagger.upload([("r1", "a")], "topics")
    tagger.links.create("a", "b", relation="prerequisite_of", vocabulary="topics")
    api.combine()
    feed = api.admin.actors.links("tagger")
    assert len(list(feed)) == 2
    with refused(409, "force"):
        api.admin.vocabularies.delete("topics")
    api.admin.vocabularies.delete("topics", force=True)
    assert [change.retracted for change in feed] == [True, True]
    api.course(resources="")
    assert api.admin.vocabularies.get("topics").concepts == 3
    assert (api.said(), api.admin.related("r1")) == ({}, [])


def test_relations_are_managed_by_admins_and_kept_whole_while_in_use(api):
    api.course()
    relations = api.admin.relations
    relations.create(
        name="translates", inverse_label="is translated by", source="resource", target="resource"
    )
    assert relations.update("translates", symmetric=True).symmetric
    relations.update("translates", symmetric=False)
    api.actor("site", "site").links.create("r1", "r2", relation="translates")
    assert api.admin.related("r2", trust="site")[0].label == "is translated by"
    with refused(409, "in use"):
        relations.update("translates", symmetric=True)
    with refused(409, "built in"):
        relations.delete("about")
    with refused(422, "not a resource to a concept"):
        api.admin.vocabularies.update("topics", relation="translates")
    relations.delete("translates", force=True)
    assert list(api.admin.links.list()) == []
    assert len(list(relations.list())) == 9


def test_search_finds_other_forms_of_a_word_after_the_form_that_was_typed(api):
    titles = [
        "Add a fraction",
        "On adding two fractions",
        "Plot a property",
        "A structure",
        "3.4 Area",
        "Halve 3/4",
    ]
    for at, title in enumerate(titles):
        api.admin.resources.create(url=f"https://example.org/{at}", title=title)
    for query, found in {
        "adding fractions": ["On adding two fractions", "Add a fraction"],
        "plotting properties": ["Plot a property"],
        "string": [],
        "3/4": ["Halve 3/4", "3.4 Area"],
    }.items():
        assert [node.title for node in api.admin.search(query)] == found
