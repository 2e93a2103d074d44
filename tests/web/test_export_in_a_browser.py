import openpyxl
from playwright.sync_api import expect

from tests.formats import ims_packages as ims
from tests.formats.test_cartridge import SCHEMA
from tests.harness import courses


def test_a_teacher_gets_the_file_back_with_its_tags(site, people, tmp_path):
    site.admin.import_file(courses.saved(tmp_path / "science.csv", courses.CONCEPTS), "science")
    site.admin.import_file(source := courses.saved(tmp_path / "physics.xml", courses.MOODLE_XML))
    (echo,) = (one for one in site.admin.resources.list() if one.title == "Echo")
    site.admin.upload([(echo.url, "PS4.A")], "science", wait=True)
    teacher = people()
    page = teacher.accept(site.admin.actors.invite("teacher").url)
    site.admin.vocabularies.create(name="art", title="Fine arts")
    site.admin.concepts.create(vocabulary="art", key="colour", label="Colour")
    page.get_by_role("link", name="Put the tags into").click()
    page.get_by_label("Vocabulary").select_option(label="Fine arts")
    page.locator("#file").set_input_files(source)
    page.get_by_role("button", name="Add the tags").click()
    expect(page.locator("#outcome")).to_contain_text("Nothing in it has an accepted tag from Fine arts.")
    page.get_by_label("Vocabulary").select_option("science")

    page.locator("#file").set_input_files(courses.saved(tmp_path / "other.gift", "::<b>::Is ice cold? {T}\n"))
    page.get_by_role("button", name="Add the tags").click()
    expect(page.locator(".alert")).to_contain_text("Import it first")
    assert "422" in teacher.errors.pop()

    page.locator("#file").set_input_files(source)
    page.get_by_role("button", name="Add the tags").click()
    expect(page.locator("#outcome")).to_contain_text("Resources with tags: 1 of 2")
    expect(page.locator("#outcome")).to_contain_text("makes new questions")
    teacher.check_accessibility()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "physics-tagged.xml"
    download.value.save_as(copy := tmp_path / "physics-tagged.xml")
    assert copy.read_text().count("<text>PS4.A</text>") == 1

    counts = site.admin.import_file(copy).counts["resources"]
    assert (counts.added, counts.retired) == (0, 0)


def test_a_course_that_cannot_hold_tags_gets_them_as_a_table_and_no_command(site, people, tmp_path):
    files = {
        "imsmanifest.xml": ims.manifest(ims.resource("r1", "webcontent", "echo.html"), metadata=SCHEMA),
        "echo.html": f"<html><title>Echo</title><body><p>{courses.ECHO}</p></body></html>",
    }
    site.admin.import_file(courses.saved(tmp_path / "science.csv", courses.CONCEPTS), "science")
    site.admin.import_file(source := courses.saved(tmp_path / "canvas.zip", files), collection="canvas")
    (echo,) = (one for one in site.admin.resources.list() if courses.ECHO in (one.text or ""))
    site.admin.upload([(echo.url, "PS4.A")], "science", wait=True)
    teacher = people()
    page = teacher.accept(site.admin.actors.invite("teacher").url)
    page.goto("/export?vocabulary=science&collection=canvas")
    page.locator("#file").set_input_files(source)
    page.get_by_role("button", name="Add the tags").click()
    expect(page.locator(".alert")).to_contain_text(
        "as outcomes and align them to question banks and assignments"
    )
    expect(page.locator(".alert")).not_to_contain_text("linkify")
    assert "422" in teacher.errors.pop()
    with page.expect_download() as download:
        page.get_by_role("link", name="Table of the tags").click()
    download.value.save_as(table := tmp_path / download.value.suggested_filename)
    assert {"PS4.A", "Sound", echo.title} <= {*list(openpyxl.load_workbook(table).active.values)[1]}
