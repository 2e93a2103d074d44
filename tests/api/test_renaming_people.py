import pytest
from click.testing import CliRunner

from linkify_cli.main import main
from testkit.servers import ADMIN_KEY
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
