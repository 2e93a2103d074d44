import pytest
from click.testing import CliRunner

from linkify_cli.main import main
from testkit.servers import ADMIN_KEY
from tests.harness import courses
from tests.harness.checks import refused


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_client_and_the_command_line_rename_a_person(api):
    teacher = api.actor("teacher", "person")
    assert api.admin.actors.rename("teacher", "lead").name == "lead"
    with refused(409, "is taken"):
        api.admin.actors.rename("lead", "Admin")
    runner = CliRunner(env={"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY})
    assert runner.invoke(main, "actor rename lead editor").output == "lead is now editor.\n"
    assert teacher.me().name == "editor"


def test_the_authors_stay_for_as_long_as_their_imports_count(api, tmp_path):
    api.admin.import_file(courses.saved(tmp_path / "physics.xml", courses.MOODLE_XML))
    with refused(409, "keeps its name"):
        api.admin.actors.rename("authors", "writers")
    with refused(409, "undo its import"):
        api.admin.actors.delete("authors", force=True)
    api.admin.import_file(courses.saved(tmp_path / "more.gift", courses.GIFT), actor="editor")
    with refused(409, "the structure of a course that it imported"):
        api.admin.actors.delete("editor")
