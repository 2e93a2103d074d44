"""The JavaScript client, as `make js` builds it, in Node.js against a real server."""

import os
import subprocess

import pytest

from testkit.servers import ADMIN_KEY
from tests.system.examples import EXAMPLES, ROOT
from tests.web.test_in_a_browser import EXERCISE, SITE, load_sample

CLIENT = ROOT / "clients" / "js"


@pytest.fixture(scope="module", autouse=True)
def built():
    if not (CLIENT / "dist").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the JavaScript client is not built: make js")


@pytest.mark.parametrize("site", [{"anonymous_reading": True}], indirect=True)
def test_its_own_tests_and_the_manuals_example_pass(site):
    load_sample(site)
    given = {"LINKIFY_URL": site.url, "LINKIFY_API_KEY": ADMIN_KEY, "EXERCISE": EXERCISE}

    def node(*arguments):
        done = subprocess.run(
            ["node", *arguments], cwd=CLIENT, env=os.environ | given, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (example,) = (one.code for one in EXAMPLES if one.language == "js")
    assert f" {SITE}exercise-" in node("--input-type=module", "--eval", example)
    node("test/client.test.js")
