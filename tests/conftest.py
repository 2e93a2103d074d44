import os
import shutil
from contextlib import closing

import pytest

from tests.harness import servers


@pytest.fixture(scope="session")
def postgres():
    if not servers.production_is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL and Redis are not installed")
    with closing(servers.Postgres()) as server:
        yield server


@pytest.fixture
def redis(postgres):
    with closing(servers.Redis()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'linkify.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def api(database_url):
    from tests.harness.live import Live

    with Live(database_url) as live:
        yield live


@pytest.fixture(params=["embedded", "production"])
def stack(request):
    """The settings that choose a stack for `linkify serve`."""
    if request.param == "embedded":
        return {}
    database = request.getfixturevalue("postgres").new_database()
    return {"database_url": database, "redis_url": request.getfixturevalue("redis").url}


@pytest.fixture
def served(stack, tmp_path):
    with closing(servers.Server("serve", tmp_path, **stack)) as server:
        yield server.wait_until_ready()
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def data():
    if not servers.DATA.is_dir():
        pytest.skip("the public data sets are absent; see LINKIFY_DATA")
    return servers.DATA


@pytest.fixture(scope="module")  # Playwright occupies the thread's event loop for as long as it lives.
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
