"""The CASE endpoints, as the binding describes them and as OpenSALT uses them."""

import json
import uuid

import httpx
import jsonschema
import pytest
from click.testing import CliRunner

from linkify_cli.vocabularies import vocabulary
from testkit.servers import ADMIN_KEY
from tests.harness.live import Live

TITLES = {"bio": "Biology", "geo": "geometry", "kids": "Children's maths AND more", "topics": "Maths"}


@pytest.fixture
def api(database_url):
    with Live(database_url, rate_limit=10_000) as api:
        api.course(title=TITLES["topics"])
        for name in ("bio", "geo", "kids"):
            api.admin.vocabularies.create(name=name, title=TITLES[name])
        api.admin.concepts.create(vocabulary="bio", key="unpublished")
        api.admin.links.create("b", "a", relation="part_of", vocabulary="topics")
        api.admin.links.create("b", "c", relation="prerequisite_of", vocabulary="topics")
        api.admin.links.create("/concepts/topics/b", "/concepts/bio/unpublished", relation="same_as")
        api.combine()
        yield api


def consumer(api, version="v1p1", key=ADMIN_KEY):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return api.enter_context(
        httpx.Client(base_url=f"{api.url}/ims/case/{version}", headers=headers, verify=False)
    )


def names(answer):
    by_title = {title: name for name, title in TITLES.items()}
    return " ".join(by_title[one["title"]] for one in answer.raise_for_status().json()["CFDocuments"])


def refusal(answer):
    return answer.status_code, answer.json()["imsx_codeMinor"]["imsx_codeMinorField"][0][
        "imsx_codeMinorFieldValue"
    ]


def package_path(api, name="topics"):
    return f"CFPackages/{api.admin.vocabularies.get(name).identifier}"


def item_b(api, http):
    items = http.get(package_path(api)).json()["CFItems"]
    return next(one["identifier"] for one in items if one["humanCodingScheme"] == "b")


def test_documents_are_filtered_sorted_and_cut_to_fields(api):
    http = consumer(api)
    for query, expected in (
        ({"filter": "title='MATHS'"}, "topics"),
        ({"filter": "title!='maths'"}, "bio geo kids"),
        ({"filter": "title~'math' AND title<'d'"}, "kids"),
        ({"filter": "title>='Maths' OR CFPackageURI.title='biology'"}, "bio topics"),
        ({"filter": "title='Children's maths AND more'"}, "kids"),
        ({"filter": "title~'n''s'"}, "kids"),
        ({"filter": "lastChangeDateTime>'2020-01-01'"}, "bio geo kids topics"),
        ({"filter": "lastChangeDateTime<='2020-01-01T00:00:00+02:00'"}, ""),
        ({"filter": "subject~'x'"}, ""),
        ({"sort": "title"}, "bio kids geo topics"),
        ({"sort": "title", "orderBy": "desc"}, "topics geo kids bio"),
        ({"sort": "unknown", "orderBy": "desc", "fields": "unknown"}, "bio geo kids topics"),
    ):
        answer = http.get("CFDocuments", params=query)
        assert (names(answer), int(answer.headers["X-Total-Count"])) == (expected, len(expected.split())), (
            query
        )
    found = http.get("CFDocuments?fields=identifier,title&fields=uri").json()["CFDocuments"]
    assert {frozenset(one) for one in found} == {frozenset(["identifier", "title", "uri"])}


def test_the_link_header_leads_through_the_pages_of_a_query(api):
    http = consumer(api)
    first = http.get("CFDocuments", params={"limit": 2, "sort": "title", "filter": "title!='Biology'"})
    second = http.get(first.links["next"]["url"])
    assert (names(first), names(second), second.headers["X-Total-Count"]) == ("kids geo", "topics", "3")
    assert (set(first.links), set(second.links)) == ({"first", "last", "next"}, {"first", "last", "prev"})
    assert first.links["last"]["url"] == first.links["next"]["url"]
    assert names(http.get(second.links["prev"]["url"])) == "kids geo"


def test_errors_are_status_info(api):
    http = consumer(api)
    bad = ["limit=0", "orderBy=up", "fields=", "filter=", "filter=title=x", "filter=unknown='x'"]
    for query in (*bad, "filter=lastChangeDateTime>'soon'", "filter=title='a' AND title='b' OR title='c'"):
        assert refusal(http.get(f"CFDocuments?{query}")) == (400, "invalid_selection_field"), query
    assert refusal(http.get(f"CFItemAssociations/{uuid.uuid4()}")) == (404, "unknownobject")
    assert refusal(http.get("CFPackages/x")) == (404, "invalid_uuid")
    assert refusal(consumer(api, "v1p0").get("CFItems/x")) == (404, "invaliduuid")
    assert refusal(consumer(api, key="unknown").get("CFDocuments")) == (401, "unauthorised_request")


def test_an_item_comes_with_its_associations(api):
    http = consumer(api)
    identifier = item_b(api, http)
    found = http.get(f"CFItemAssociations/{identifier}").json()
    assert found["CFItem"] == http.get(f"CFItems/{identifier}").json()
    kinds = sorted(one["associationType"] for one in found["CFAssociations"])
    assert kinds == ["exactMatchOf", "isChildOf", "precedes"]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_answers_pass_the_published_schemas(api, data):
    folder, http = data / "vocabularies" / "case-schema", consumer(api)
    new = json.loads((folder / "imscasev1p1_openapi3_v1p0.json").read_text())
    old = json.loads((folder / "case-v1p0-swagger.json").read_text())
    for path, name in (
        ("CFDocuments", "CFDocumentSet"),
        (f"CFItemAssociations/{item_b(api, http)}", "CFAssociationSet"),
    ):
        jsonschema.Draft7Validator(new | {"$ref": f"#/components/schemas/{name}DType"}).validate(
            http.get(path).json()
        )
    for version, schema in (
        ("v1p1", new | {"$ref": "#/components/schemas/imsx_StatusInfoDType"}),
        ("v1p0", old | {"$ref": "#/definitions/imsx_StatusInfo.Type"}),
    ):
        for path in ("CFDocuments", "CFDocuments?limit=0", "CFItems/x", "CFRubrics/x"):
            jsonschema.Draft7Validator(schema).validate(consumer(api, version, None).get(path).json())


@pytest.mark.parametrize("version", ["v1p0", "v1p1"])
def test_a_client_without_a_key_mirrors_what_is_published_and_nothing_else(api, version):
    def publish(*options):
        env = {"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY}
        return CliRunner().invoke(
            vocabulary, ["publish", "topics", *options], env=env, catch_exceptions=False
        )

    mirror, item = consumer(api, version, None), item_b(api, consumer(api))
    paths = ["CFDocuments", package_path(api), f"CFItems/{item}", f"CFItemAssociations/{item}"]
    assert {mirror.get(path).status_code for path in paths} == {401}
    assert publish().stdout.strip() == f"{api.url}/ims/case/v1p1/{package_path(api)}"
    assert 'name="published" checked' in api.admin.session.http.get(f"{api.url}/admin/vocabularies").text
    api.actor("guess").links.create("a", "c", relation="related_to", vocabulary="topics")
    assert {mirror.get(path).status_code for path in paths} == {200}

    (document,) = mirror.get("CFDocuments").json()["CFDocuments"]
    package = mirror.get(f"CFPackages/{document['CFPackageURI']['identifier']}")
    assert len(package.json()["CFItems"]) == 3
    assert {one["associationType"] for one in package.json()["CFAssociations"]} == {"isChildOf", "precedes"}
    assert "unpublished" not in package.text
    (closed,) = consumer(api).get(package_path(api, "bio")).json()["CFItems"]
    for path in (
        package_path(api, "bio"),
        f"CFItems/{closed['identifier']}",
        f"{api.url}/api/v1/vocabularies/topics",
    ):
        assert mirror.get(path).status_code == 401
    publish("--off")
    assert {mirror.get(path).status_code for path in paths} == {401}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_client_that_does_not_page_gets_every_document(api):
    for at in range(101):
        api.admin.vocabularies.create(name=f"v{at}")
    assert len(consumer(api).get("CFDocuments").json()["CFDocuments"]) == 105
