"""An error names a field by its label, and not by a command's option or its name in JSON."""

import pytest
from playwright.sync_api import expect

WORDINGS = {
    "if that is meant, add --force.": "if that is meant, tick “Force”.",
    "give it a --collection of its own": "give it a “Collection” of its own",
    "add a `relation` column, or give --relation": "add a `relation` column, or choose the “Relation”",
    "import it with --control NAME, or export": "import it with “Label Studio’s control”, or export",
    "import with --actor ada": "import with the command line’s --actor ada",
    "collection: too long; base_url: no URL": "“Collection”: too long; “Base URL”: no URL",
    "line 3: there is no concept '--force' or 'a--b'": "line 3: there is no concept '--force' or 'a--b'",
}


@pytest.fixture
def page(site, people):
    admin = people()
    yield admin.accept(site.admin.actors.invite("admin").url)
    admin.errors[:] = [one for one in admin.errors if "the server responded with a status of 4" not in one]


def test_errors_of_an_import_and_of_a_form_name_their_fields(page, tmp_path):
    page.goto("/admin/import")
    (file := tmp_path / "concepts.csv").write_text("key,label\nforce,Forces\n")
    page.locator("#file").set_input_files(file)
    expect(page.locator("#outcome")).to_contain_text("concepts belong to a vocabulary; fill in “Vocabulary”")
    reworded = page.evaluate(
        """async (messages) => {
          const { inWordsOf } = await import("/static/fields.js");
          return messages.map((message) => inWordsOf(document.getElementById("import"), message));
        }""",
        list(WORDINGS),
    )
    assert reworded == list(WORDINGS.values())
    expect(page.get_by_label("Force")).to_be_visible()

    page.goto("/admin/relations")
    page.get_by_label("Name").fill("two words")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#toast")).to_contain_text("“Name”: use letters")
