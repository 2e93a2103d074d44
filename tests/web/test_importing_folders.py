"""The Import page with a folder, and with several files, in Chromium."""

from playwright.sync_api import expect

from tests.formats.course_archives import lesson, written

LONG = "Größen und Einheiten " * 6 + "1"
MEMBERS = {
    f"{LONG}/a.md": lesson("Lengths"),
    "b.md": lesson("Areas"),
    "c.md": lesson("Angles"),
    "a.png": b"x",
}


def drop(page, path):
    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 300, "data": dragged})


def test_a_folder_is_chosen_or_dropped_and_so_are_several_files(site, people, tmp_path):
    folder = written(tmp_path / "maths", MEMBERS | {".git/x.md": lesson("Hidden")})
    admin = people()
    page = admin.accept(site.admin.actors.invite("admin").url)
    page.goto("/admin/import")
    outcome = page.locator("#outcome")
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(outcome).to_contain_text("Left out: images: 1.")
    expect(page.locator("#chosen")).to_have_text("The folder maths")
    admin.check_accessibility()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(outcome).to_contain_text("Imported")
    assert {one.title for one in site.admin.resources.list()} == {"maths", LONG, "Lengths", "Areas", "Angles"}
    assert site.admin.import_file(folder).counts["resources"].unchanged == 5

    drop(page, folder)
    expect(outcome).to_contain_text("resources: 5 unchanged")

    written(tmp_path, {"b.md": lesson("Cells"), "c.md": lesson("Genes")})
    page.get_by_label("Choose files").set_input_files([tmp_path / "c.md", tmp_path / "b.md"])
    expect(page.locator("#chosen")).to_have_text("b and c")
    expect(outcome).to_contain_text("resources: 3 added")
    expect(outcome).to_contain_text("Into the collection b and c (new)")

    weeks = {f"Week {number}.md": lesson(f"Topic {number}") for number in (10, 2, 1, 3)}
    written(tmp_path, weeks)
    page.get_by_label("Choose files").set_input_files([tmp_path / name for name in weeks])
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="Open the collection Week 1, Week 2 and 2 more").wait_for()
