from contextlib import contextmanager

from playwright.sync_api import expect


@contextmanager
def click_twice(page, button):
    """Half a second apart on the page's own clock, which then stands until the block ends."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    with page.expect_response(lambda reply: reply.request.method != "GET"):
        page.mouse.click(box["x"] + 15, box["y"] + 10)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.clock.run_for(500)
    page.mouse.click(box["x"] + 12, box["y"] + 12)
    assert page.locator("[aria-busy=true]").count() == 0
    yield
    page.clock.resume()
