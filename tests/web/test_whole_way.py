"""From an empty install to a report and a tagged course, with no terminal."""

import openpyxl
from playwright.sync_api import expect

from tests.formats import openstax_books as books
from tests.harness import courses

STANDARDS = """key,label,parent
3.PS,Forces and waves,
3.PS.1,Explain how a magnet turns a compass needle,3.PS
3.PS.2,Describe an echo and the pitch of a sound,3.PS
3.PS.3,Measure how heat melts ice,3.PS
4.ES,The Earth,
4.ES.1,Tell how rivers wear down rock,4.ES
"""
TAGGING_TIMEOUT = 180_000


def import_file(page, path, vocabulary=None):
    page.goto("./")
    page.get_by_role("link", name="Import a file").click()
    if vocabulary:
        page.get_by_label("Vocabulary").fill(vocabulary)
    page.locator("#file").set_input_files(path)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#outcome")).to_contain_text("Imported", timeout=20_000)


def begin(site, people, tmp_path):
    person = people()
    page = person.accept(site.admin.actors.invite("admin").url)
    import_file(page, courses.saved(tmp_path / "science.csv", STANDARDS), "science")
    return person, page


def tag_for_grade_3(page):
    page.get_by_label("Tag it with").select_option("science")
    page.get_by_label("Grade 3").check()
    page.get_by_role("button", name="Use these standards").click()
    page.get_by_role("button", name="Start tagging").click()
    page.get_by_role("link", name="Review what is assessed").wait_for(timeout=TAGGING_TIMEOUT)


def review_exercises(page):
    """Give each of the two exercises its one right standard, and go back to the collection."""
    collection = page.url
    page.get_by_role("button", name="Make me an expert").click()
    page.get_by_text("You are not marked as an expert").wait_for(state="detached")
    page.goto(page.get_by_role("link", name="Review what is assessed").get_attribute("href") + "&single=true")
    for _ in range(2):
        right = "3.PS.1" if "compass" in page.locator("#card .text").inner_text() else "3.PS.2"
        for choice in page.locator("label.choice").all():
            choice.locator("input").set_checked(right in choice.inner_text())
        with page.expect_response("**/review/step"):
            page.get_by_role("button", name="Confirm").click()
        expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")
    page.goto(collection)


def downloaded(page, link, folder):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def cells_of(path):
    return {cell for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row}


def test_a_moodle_bank_comes_back_with_its_tags(site, people, tmp_path):
    person, page = begin(site, people, tmp_path)
    import_file(page, bank := courses.saved(tmp_path / "physics.xml", courses.MOODLE_XML))
    page.get_by_role("link", name="Open the collection").click()
    person.check_accessibility()
    tag_for_grade_3(page)
    review_exercises(page)

    page.get_by_role("heading", name="Next: download the results").wait_for()
    page.get_by_role("button", name="3.PS.2: confirmed").click()
    expect(page.get_by_role("dialog")).to_contain_text("Describe an echo")
    person.check_accessibility()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="3.PS.3: not covered")).to_be_visible()
    cells = cells_of(downloaded(page, "Download the report", tmp_path))
    assert "3.PS.1" in cells
    assert "4.ES.1" not in cells

    page.get_by_role("link", name="Get the tagged course").click()
    page.locator("#file").set_input_files(bank)
    page.get_by_role("button", name="Add the tags").click()
    tagged = downloaded(page, "Download", tmp_path).read_text()
    assert [tagged.count(f"<text>3.PS.{number}</text>") for number in (1, 2, 3)] == [1, 1, 0]


def test_one_book_of_a_zip_gets_its_report_and_the_other_still_waits(site, people, tmp_path):
    def book(slug, module, sections):
        modules = {
            f"{module}{number}": books.module(title, f"<para>{text}</para>{books.exercise('e1', problem)}")
            for number, (title, text, problem) in enumerate(sections)
        }
        files = books.book(modules, slug=slug)
        return {name: xml.replace(">Sums<", f">{slug.title()}<") for name, xml in files.items()}

    magnets = ("Magnets", "A magnet pulls on iron and turns a compass needle.", courses.MAGNET)
    echoes = ("Echoes", "An echo is a sound that comes back with the same pitch.", courses.ECHO)
    rivers = ("Rivers", "A river wears down the rock of its bed.", "How does a river make a canyon?")
    files = book("physics", "m1", [magnets, echoes]) | book("geology", "m2", [rivers])
    archive = tmp_path / "bundle-main.zip"
    archive.write_bytes(books.zipped({f"bundle-main/{name}": xml for name, xml in files.items()}).getvalue())

    _, page = begin(site, people, tmp_path)
    import_file(page, archive)
    expect(page.get_by_role("link", name="Open the collection")).to_have_count(2, timeout=20_000)
    page.get_by_role("link", name="Open the collection physics").click()
    tag_for_grade_3(page)
    review_exercises(page)

    page.get_by_role("button", name="3.PS.2: confirmed").click()
    expect(page.get_by_role("dialog").get_by_role("link", name="1.2 Echoes").last).to_be_visible()
    page.keyboard.press("Escape")
    assert any(
        "1.2 Echoes" in str(cell) for cell in cells_of(downloaded(page, "Download the report", tmp_path))
    )
    page.goto("/")
    expect(page.locator("section", has_text="Geology").first).to_contain_text("No standards are chosen")
