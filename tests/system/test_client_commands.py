import json
import os
import subprocess
import sys

from click.testing import CliRunner

from linkify_cli.main import main
from testkit.servers import ADMIN_KEY
from tests.harness.live import SITE, Live

HEAVY = "{'numpy', 'scipy', 'sqlalchemy', 'linkify.tables'}"


def test_a_search_loads_nothing_heavy(tmp_path):
    code = (
        "import sys; from linkify_cli.main import main; main(standalone_mode=False); "
        f"print(*{HEAVY} & set(sys.modules), file=sys.stderr, end='')"
    )
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}") as api:
        api.course()
        api.admin.upload([("r1", "a")], "topics")
        api.combine()

        def related(key, *more):
            env = os.environ | {"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY}
            command = [sys.executable, "-c", code, "related", SITE + key, *more]
            return subprocess.run(command, env=env, capture_output=True, text=True, check=True)

        found = related("r1")
        assert (found.stdout.split()[-1], found.stderr) == (f"{api.url}/concepts/topics/a", "")
        assert related("r2").stderr == "No links.\n"
        assert json.loads(related("r2", "--json").stdout) == {"items": []}


def test_a_listing_is_a_table_or_says_that_it_is_empty(tmp_path):
    with Live(f"sqlite:///{tmp_path / 'linkify.db'}") as api:
        api.course(concepts="momentum momentun")
        api.actor("tagger").upload([("r1", "momentum"), ("r2", "momentum")], "topics")
        api.combine()
        runner = CliRunner(env={"LINKIFY_URL": api.url, "LINKIFY_API_KEY": ADMIN_KEY})
        for command, expected in {
            "similar r1": SITE + "r2",
            "search r3": SITE + "r3",
            "search nothing": "Nothing has those words.",
            "vocabulary twins topics": "one letter apart",
            "vocabulary cycles topics": "There is no cycle.",
            "queue --vocabulary topics": "candidates",
            "report --vocabulary topics --actor tagger": "momentum  2",
            "report --vocabulary topics --actor admin": "no figures by concept for 'admin' in about:topics.",
        }.items():
            assert expected in runner.invoke(main, command, catch_exceptions=False).output
