"""Home and a collection's page name the right next step."""

import re

from playwright.sync_api import expect

from linkify.schemas.jobs import JobOutcome
from linkify_api.db.tables import scopes
from tests.harness import courses
from tests.web.conftest import Person

MARKUP = "<img src=x onerror=alert(1)>"
PAGE = "/collections/physics"


def read(api, path, client=None):
    answer = (client or api.admin).session.http.get(api.url + path)
    assert answer.status_code == 200
    return answer.text


def step(api):
    """Home and the collection's page must agree on it."""
    (found,) = {re.search(r'aria-current="step">([\w ]+)', read(api, path))[1] for path in ("/", PAGE)}
    return found


def import_bank(api, tmp_path, bank=courses.GIFT):
    api.admin.import_file(courses.saved(tmp_path / "physics.gift", bank))
    return [one.url for one in api.admin.collections.resources("physics") if one.text]


def import_standards(api, tmp_path, table=courses.CONCEPTS):
    api.admin.import_file(courses.saved(tmp_path / "science.csv", table), "science")
    api.admin.collections.align("physics", "science")


def test_the_next_step_follows_the_work_and_goes_back_for_a_new_exercise(api, tmp_path):
    questions = import_bank(api, tmp_path)
    assert step(api) == "Choose standards"
    assert "There are no standards to tag it with yet" in read(api, PAGE)
    import_standards(api, tmp_path)
    assert step(api) == "Tag"
    api.actor("guesser").upload([(url, "PS4.A") for url in questions], "science")
    assert step(api) == "Review"
    api.combine()
    assert "2 resources wait for a review" in read(api, "/")
    api.actor("teacher", "person", expert=True).upload([(url, "PS4.A") for url in questions], "science")
    api.combine()
    assert step(api) == "Download"
    import_bank(api, tmp_path, courses.GIFT + "\r\n::Ice::Does ice melt in the sun? {T}\r\n")
    api.combine()
    assert step(api) == "Tag"


def test_tags_that_no_job_made_count_as_a_run_until_the_grades_change(api, tmp_path):
    tagged, _passed_over = import_bank(api, tmp_path)
    table = "key,label\n3.PS.1,Magnets\n4.PS.1,Echoes\n"
    api.admin.import_file(courses.saved(tmp_path / "science.csv", table), "science")
    api.actor("guesser").upload([(tagged, "3.PS.1")], "science")
    worker = api.worker()
    assert step(api) == "Review"
    for grades in (["3"], ["3", "4"], []):
        api.admin.collections.align("physics", "science", grades)
        assert step(api) == "Tag"
        assert "grades or strands have changed" in read(api, PAGE)
        api.admin.jobs.start("tag", collection="physics", vocabulary="science")
        worker.jobs.release(worker.jobs.lease(*worker.jobs.waiting()), JobOutcome(result="{}"))
        api.admin.collections.align("physics", "science", grades[::-1])
        assert step(api) == "Review"
    api.admin.jobs.cancel(api.admin.jobs.start("tag", collection="physics", vocabulary="science").id)
    assert step(api) == "Review"


def test_pages_and_the_report_call_a_course_by_its_title(api, tmp_path):
    lesson = "---\ntitle: Forces and waves\n---\n# Magnets\n\nThey pull.\n\n# Echoes\n\nThey return.\n"
    api.admin.import_file(courses.saved(tmp_path / "Forces and waves.md", lesson), collection="unit-1")
    api.admin.import_file(courses.saved(tmp_path / "export-2.gift", courses.GIFT), collection="physics")
    import_standards(api, tmp_path)
    for path in ("/browse", "/gaps", "/review", "/export"):
        options = dict(re.findall(r'<option value="(unit-1|physics)">([^<]*)', read(api, path)))
        assert options == {"unit-1": "Forces and waves", "physics": "physics"}, path
    report = read(api, "/api/v1/collections/unit-1/correlation?vocabulary=science&format=html")
    assert "<h1>Forces and waves: correlation" in report
    standards, own = read(api, "/collections/unit-1").split("From your books and courses")
    assert ('value="science"' in standards, "Forces and waves: sections" in own) == (True, True)
    assert "<small>2 exercises" in " ".join(read(api, "/").split()).replace("> ", ">")


def test_tagging_shows_its_progress_and_can_be_cancelled_or_fail(api, browser, tmp_path):
    import_bank(api, tmp_path)
    import_standards(api, tmp_path, f"key,label\nPS4.A,{MARKUP}\n")
    api.admin.vocabularies.update("science", title=MARKUP)
    person = Person(browser, api.url, viewport={"width": 375, "height": 800})
    api.callback(person.context.close)
    page, worker = person.accept(api.admin.actors.invite("admin").url), api.worker()
    page.get_by_role("link", name="Tag it").click()
    page.get_by_role("button", name="not covered").click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.keyboard.press("Escape")

    def start():
        page.get_by_role("button", name="Start tagging").click()
        page.get_by_text("Waiting for a worker").wait_for()
        return worker.jobs.lease(*worker.jobs.waiting())

    worker.jobs.renew(lease := start(), "assesses:science, 2 resources")
    page.get_by_text("The taggers are at work.").wait_for()
    worker.jobs.renew(lease, "[2/5] linear")
    page.get_by_text("Tagger 2 of 5").wait_for()
    person.check_accessibility()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Tagging was cancelled.").wait_for()
    expect(page.locator("#next")).to_contain_text("The tags that it had made are kept.")
    assert api.admin.jobs.get(lease.job.id).state == "cancelled"

    worker.jobs.release(start(), JobOutcome(error="the disk is full; give --within"))
    page.get_by_text("Tagging failed: the disk is full", exact=True).wait_for()
    for_teacher = read(api, PAGE, api.actor("teacher", "person"))
    assert "An admin does this." in for_teacher
    assert "the disk is full" not in for_teacher
    assert person.errors == []


def test_home_reaches_the_last_of_more_than_a_thousand_scopes(api):
    rows = [{"name": f"r{n:04}", "relation": f"r{n:04}", "settings": {}} for n in range(1010)]
    api.db.write_now(lambda conn: conn.execute(scopes.insert(), rows))
    assert "start=1000" in read(api, "/?start=975")
    assert "r1009" in read(api, "/?start=1000")


def test_an_admin_renames_and_deletes_a_collection(site, people, tmp_path):
    site.admin.import_file(courses.saved(tmp_path / "physics.gift", courses.GIFT))
    site.admin.import_file(
        courses.saved(tmp_path / "carts.csv", "url,title\nhttps://example.org/e1,A cart\n")
    )
    person, before = people(), len(list(site.admin.resources.list()))
    page = person.accept(site.admin.actors.invite("admin").url)
    page.goto(PAGE)
    page.get_by_text("Rename or delete").click()
    person.check_accessibility()
    page.get_by_label("Title").fill("Waves")
    page.get_by_role("button", name="Save the title").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Waves")

    page.goto("/collections/carts")
    page.get_by_text("Rename or delete").click()
    expect(page.get_by_label("Title")).to_have_count(0)
    page.get_by_label("Name").fill("physics")
    page.get_by_role("button", name="Save the name").click()
    expect(page.locator("#toast")).to_contain_text("exists already")
    assert "409" in person.errors.pop()
    page.get_by_label("Name").fill("trolleys")
    page.keyboard.press("Enter")
    page.wait_for_url("**/collections/trolleys")
    page.get_by_text("Rename or delete").click()
    page.get_by_role("button", name="Delete the collection").click()
    page.wait_for_url(f"{site.url}/")
    assert [one.name for one in site.admin.collections.list()] == ["physics"]
    assert len(list(site.admin.resources.list())) == before


def test_high_school_is_chosen_and_named_where_a_file_calls_it_grade_9(api, tmp_path, data):
    import_bank(api, tmp_path)
    api.admin.import_file(data / "vocabularies/ccss-math-2017.json", "ccss")
    offered = re.findall(r'name="within" value="([^"]+)"> ([^<]+)', read(api, f"{PAGE}?vocabulary=ccss"))
    assert offered[-2:] == [("8", "Grade 8"), ("High school", "High school")]
    api.admin.collections.align("physics", "ccss", ["High school"])
    report = api.admin.reports.correlation("physics", "ccss")
    assert {row.grade for row in report.standards} == {"High school"}
    assert all(row.code.startswith("HS") for row in report.standards)
    assert "Algebra" in {row.strand for row in report.standards}
    for same in ("9", "11", "HS"):
        assert api.admin.reports.correlation("physics", "ccss", within=[same]).standards == report.standards
    for path in (
        f"{PAGE}/coverage?vocabulary=ccss",
        f"/api/v1{PAGE}/correlation?vocabulary=ccss&format=html",
    ):
        assert ("High school" in read(api, path), re.search(r"Grades? (9|High)", read(api, path))) == (
            True,
            None,
        )


def test_the_years_of_high_school_stay_apart_where_standards_tell_them_apart(api, tmp_path):
    import_bank(api, tmp_path)
    import_standards(api, tmp_path, "key,label\n8.A.1,Waves\n9.A.1,Cells\nHS.B.1,Genes\n")
    offered = re.findall(
        r'name="within" value="([^"]+)"', read(api, f"{PAGE}?vocabulary=science&choose=true")
    )
    assert offered == ["8", "9", "10", "11", "12"]
