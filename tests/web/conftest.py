import functools
import http.server
import threading
from contextlib import closing, contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from linkify import Client
from testkit.servers import ADMIN_KEY, Server

expect.set_options(timeout=20_000)


class Person:
    """A browser of one's own. Any console error fails the test."""

    def __init__(self, browser, url, **options):
        self.url, self.errors = url, []
        self.context = browser.new_context(base_url=f"{url}/", **options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(20_000)
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def accept(self, link, password=None):
        self.page.goto(link)
        if password:
            self.page.get_by_label("Choose a password").fill(password)
        self.page.get_by_role("button", name="Save it and sign in" if password else "without one").click()
        self.page.wait_for_url(self.url + "/")
        return self.page

    def check_accessibility(self):
        found = (
            Axe()
            .run(self.page, options={"resultTypes": ["violations"], "preload": False})
            .response["violations"]
        )
        serious = [
            (one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")
        ]
        assert serious == [], self.page.url


@contextmanager
def serving(folder, port):
    """Another site, which serves the files of a folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", port), handler) as other:
        threading.Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            other.shutdown()


@pytest.fixture
def site(tmp_path, request):
    with (
        closing(Server("serve", tmp_path, **getattr(request, "param", {}))) as server,
        Client(server.wait_until_ready().url, ADMIN_KEY) as server.admin,
    ):
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def people(browser, site):
    opened = []
    yield lambda **options: opened.append(Person(browser, site.url, **options)) or opened[-1]
    for person in opened:
        person.context.close()
    assert [error for person in opened for error in person.errors] == []
