"""The correlation report, gaps by leaves, and tags with their titles."""

import csv
import io

import openpyxl
import pytest

from linkify import ApiError
from linkify.votes_file import read_votes
from linkify_api.correlation import wording, workbook
from testkit.servers import linkify
from tests.formats.openstax_books import book, exercise, module, zipped

HOSTILE = '=1+1 <script>alert("x")</script></r>'
STANDARDS = [
    ("key", "label", "description", "parent"),
    ("grade-7", "Grade 7", "", ""),
    ("7.G", "Geometry", "", "grade-7"),
    ("7.G.A.1", "7.G.A.1", "Draw to scale.", "7.G"),
    ("grade-6", "Grade 6", "", ""),
    ("6.RP", "Ratios", "", "grade-6"),
    ("6.RP.A", "Reason with ratios", "", "6.RP"),
    ("6.RP.A.1", "Describe a…", "Describe a ratio in words.", "6.RP.A"),
    ("6.RP.A.3", "6.RP.A.3", "Solve problems.", "6.RP.A"),
    ("6.RP.A.3a", "6.RP.A.3a", "Fill in tables.", "6.RP.A.3"),
    ("6.RP.A.3b", "6.RP.A.3b", HOSTILE, "6.RP.A.3"),
]
PAGES = "https://openstax.org/books/sums/pages/"


@pytest.fixture
def admin(api, tmp_path):
    with (tmp_path / "standards.csv").open("w", newline="") as file:
        csv.writer(file).writerows(row[:3] for row in STANDARDS)
    parts = "".join(f"{key},part_of,{parent}\n" for key, *_, parent in STANDARDS[1:] if parent)
    (tmp_path / "parts.csv").write_text(f"source,relation,target\n{parts}")
    for name in ("standards.csv", "parts.csv"):
        api.admin.import_file(tmp_path / name, "core")
    first = exercise("a", "Compare 2 to 3") + exercise("b", "Compare 4 to 5")
    modules = {
        "m1": module("Ratios", first),
        "m2": module("Tables", "<para>Read a table.</para>" + exercise("c", "Fill it in")),
    }
    (tmp_path / "book.zip").write_bytes(zipped(book(modules)).getvalue())
    api.admin.import_file(tmp_path / "book.zip")
    api.admin.resources.create(url="https://example.org/other", key="other", kind="exercise")
    guesses = [("m1#a", "6.RP.A.1"), ("m1#b", "6.RP.A.1"), ("m2#c", "6.RP.A.3a"), ("m2#c", "7.G.A.1")]
    api.actor("tagger").upload([*guesses, ("other", "6.RP.A.3b")], "core")
    editor = api.actor("editor", "person", expert=True)
    editor.links.create("m1", "6.RP.A.1", relation="teaches", vocabulary="core")
    editor.links.create("m1#b", "6.RP.A.1", relation="about", vocabulary="core")
    editor.links.create("m2", "6.RP.A.3b", relation="requires", vocabulary="core")
    editor.links.create("m2#c", "7.G.A.1", relation="about", vocabulary="core", vote=False)
    api.combine()
    return api.admin


def exported(admin, format, **settings):
    admin.reports.export_correlation("sums", "core", out := io.BytesIO(), format, **settings)
    return out


def statuses(report):
    return {row.code: row.status for row in report.standards}


def test_each_standard_has_its_wording_and_where_it_is_taught_and_assessed(admin):
    report = admin.reports.correlation("sums", "core")
    assert list(statuses(report).items()) == [
        ("6.RP.A.1", "confirmed"),
        ("6.RP.A.3", None),
        ("6.RP.A.3a", "proposed"),
        ("6.RP.A.3b", "gap"),
        ("7.G.A.1", "gap"),
    ]
    row = report.standards[0]
    assert (row.wording, row.cluster) == ("Describe a ratio in words.", "Reason with ratios")
    assert [(one.number, one.title, one.url) for one in row.taught] == [
        ("1.1", "1.1 Ratios", PAGES + "1-1-ratios")
    ]
    assert [[(one.title, one.status) for one in at.resources] for at in row.assessed] == [
        [("Compare 2 to 3", "proposed"), ("Compare 4 to 5", "confirmed")]
    ]
    assert [tuple(one.model_dump().values()) for one in (*report.strands, report.total)] == [
        ("6", "Ratios", 3, 1, 2, 1, 1, 1),
        ("7", "Geometry", 1, 0, 0, 0, 0, 1),
        ("", "All", 4, 1, 2, 1, 1, 2),
    ]
    assert (report.collection_title, report.notes) == ("Sums", [])


def test_only_an_expert_who_is_heard_confirms(api, admin):
    report = admin.reports.correlation("sums", "core", confirmed=True)
    assert statuses(report)["6.RP.A.3a"] == "gap"
    assert [one.title for one in report.standards[0].assessed[0].resources] == ["Compare 4 to 5"]
    admin.actors.update("editor", muted=True)
    report = admin.reports.correlation("sums", "core")
    assert report.total.confirmed == 0
    assert "latest votes" in report.notes[0]


def test_an_answer_for_a_section_confirms_its_parts_and_outranks_guesses(api, admin):
    lead = api.actor("lead", "person", expert=True)
    answer = lead.wholes.answer("assesses:core", ["7.G.A.1"], whole="m2")
    api.combine()
    report = admin.reports.correlation("sums", "core")
    assert statuses(report)["6.RP.A.3a"] == "gap"
    row = report.standards[-1]
    assert [(one.title, one.status) for one in row.taught + row.assessed] == [("1.2 Tables", "confirmed")] * 2
    lead.wholes.withdraw("assesses:core", answer.id)
    api.combine()
    assert list(statuses(admin.reports.correlation("sums", "core")).values())[2:] == [
        "proposed",
        "gap",
        "gap",
    ]


def test_the_report_and_the_gaps_count_the_leaves_of_the_alignment(admin):
    def gaps(**filters):
        return sorted(one.key for one in admin.gaps("concepts", "core", **filters))

    assert gaps(collection="sums", relation="about") == ["6.RP.A.3b", "7.G.A.1"]
    admin.collections.align("sums", "core", "7")
    assert gaps(collection="sums", relation="about") == ["7.G.A.1"]
    assert gaps(relation="teaches") == ["6.RP.A.3a", "6.RP.A.3b", "7.G.A.1"]
    report = admin.reports.correlation("sums", "core")
    assert statuses(report) == {"7.G.A.1": "gap"}
    assert report.notes[0].endswith("left out: 2.")
    assert admin.reports.correlation("sums", "core", within="6").total.standards == 3
    with pytest.raises(ApiError, match="no grade, key"):
        admin.reports.correlation("sums", "core", within="nonsense")


def test_the_workbook_has_links_and_keeps_text_as_text(admin, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_LINKS", 2)
    sheets = openpyxl.load_workbook(exported(admin, "xlsx"))
    assert sheets.sheetnames == ["Coverage", "Correlation", "Locations", "Resources", "Gaps"]
    assert list(sheets["Coverage"].values)[-1] == (None, "All", 4, 1, 2, 1, 1, 2, 0.25, 0.5)
    rows = list(sheets["Correlation"].values)
    assert rows[1][4:] == ("confirmed", "1.1 Ratios", "1.1 Ratios (2 exercises, 1 confirmed)")
    assert rows[3][4:] == ("proposed", None, "1.2 Tables (1 exercise, proposed)")
    assert (sheets["Correlation"]["D5"].data_type, rows[4][3].strip()) == ("s", HOSTILE)
    linked, past_the_limit = sheets["Locations"]["H2"], sheets["Locations"]["H4"]
    assert linked.hyperlink.target == PAGES + "1-1-ratios"
    assert (past_the_limit.hyperlink, past_the_limit.value) == (None, PAGES + "1-2-tables")
    assert [row[2::2] for row in sheets["Gaps"].values][1:] == [
        ("6.RP.A.3a", "not taught"),
        ("6.RP.A.3b", "not taught or assessed"),
        ("7.G.A.1", "not taught or assessed"),
    ]


def test_a_full_cell_keeps_the_confirmed_locations(api, admin, monkeypatch):
    monkeypatch.setattr(wording, "MOST_LISTED", 1)
    api.actor("second", "person", expert=True).links.create("m1#a", "6.RP.A.3a", vocabulary="core")
    api.combine()
    cell = openpyxl.load_workbook(exported(admin, "xlsx"))["Correlation"]["G4"]
    assert cell.value == "1.1 Ratios (1 exercise)\nand 1 more on the sheet Locations"


def test_the_command_writes_each_format(api, admin, tmp_path, browser):
    def run(*words, **settings):
        names = ("--collection=sums", "--vocabulary=core")
        return linkify("export", "correlation", *names, *words, url=api.url, **settings)

    done = run("--within", "6", "7")
    assert "Standards: 4. Confirmed: 1; only proposed: 1; gaps: 2." in done.stderr
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["code"], row["use"], row["section"], row["status"]) for row in rows[:2] + rows[-1:]] == [
        ("6.RP.A.1", "taught", "1.1", "confirmed"),
        ("6.RP.A.1", "assessed", "1.1", "confirmed"),
        ("7.G.A.1", "", "", "gap"),
    ]
    assert rows[-2]["wording"] == f"'{HOSTILE}"
    assert "must end in" in run("--out", str(tmp_path / "report.pdf"), check=False).stderr
    run("--out", str(tmp_path / "report.html"))
    with browser.new_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("script").count() == 0
        assert page.locator(".wording").all_inner_texts()[3] == HOSTILE
        assert page.get_by_role("link", name="1.2 Tables").get_attribute("href") == PAGES + "1-2-tables"
        assert page.locator("h3").all_inner_texts() == [
            *("Grade 6: Ratios", "Grade 7: Geometry"),
            *("Not taught or assessed: 2", "Not taught: 1"),
        ]


def test_the_gaps_page_links_to_the_report(api, admin):
    page = admin.session.http.get(f"{api.url}/gaps?vocabulary=core&collection=sums").text
    assert 'href="/api/v1/collections/sums/correlation?vocabulary=core&amp;format=xlsx"' in page


def test_tags_have_titles_and_labels_only_when_asked(admin):
    plain, named = (
        list(csv.reader(io.StringIO(admin.scopes.export_tags("teaches:core", labels=labels).decode())))
        for labels in (False, True)
    )
    assert plain[0] == ["resource", "concept", "probability", "accepted"]
    assert named == [[*plain[0], "resource_title", "concept_title"], [*plain[1], "1.1 Ratios", "Describe a…"]]
    table = io.BytesIO(admin.scopes.export_tags("teaches:core", labels=True))
    assert read_votes(table, "tags.csv").concepts == ["6.RP.A.1"]
    with pytest.raises(ApiError, match="Q-matrix"):
        admin.scopes.export_tags("teaches:core", labels=True, matrix=True)


def test_the_common_core_falls_into_its_domains_by_grade(api, admin, data):
    admin.import_file(data / "vocabularies/ccss-math-2017.json", "ccss")
    report = admin.reports.correlation("sums", "ccss", within=["6", "7", "8"])
    assert (len(report.strands), report.total.standards, report.total.gaps) == (15, 112, 112)
    row = next(row for row in report.standards if row.code == "7.EE.B.3")
    assert (row.grade, row.strand) == ("7", "Expressions and Equations")
    assert row.wording.endswith("estimation strategies.")


def test_a_square_of_the_coverage_picture_lists_only_its_own_places(admin):
    def fragment(**more):
        asked = {"vocabulary": "core", **more}
        return admin.session.http.get(f"{admin.session.url}/collections/sums/coverage", params=asked)

    assert "2 of 4 standards</b> are covered: 1 taught, 2 assessed" in fragment().text
    places = fragment(standard="6.RP.A.3a").text
    assert ("Nowhere" in places, "1.2 Tables" in places, "Ratios" in places) == (True, True, False)
    assert fragment(standard="6.XX").status_code == 404
