import http.server
import os
import shutil
import threading
from contextlib import closing

import pytest

from testkit import servers


@pytest.fixture(scope="session")
def postgres():
    if not servers.production_is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL and Redis are not installed")
    with closing(servers.Postgres()) as server:
        yield server


@pytest.fixture
def pgbouncer(postgres):
    if not servers.PgBouncer.PROGRAM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    with closing(servers.PgBouncer(postgres)) as server:
        yield server


@pytest.fixture
def redis(postgres):
    with closing(servers.Redis()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'linkify.db'}"
    return request.getfixturevalue("pgbouncer" if request.param == "pgbouncer" else "postgres").new_database()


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


@pytest.fixture
def receiver():
    """Takes webhooks, and fails the first."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if len(server.calls) == 1 else 204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = [], f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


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
