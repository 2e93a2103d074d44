"""Renew the manual's pictures of the sample: python -m testkit.screenshots"""

import base64
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from testkit.demo import Demo

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WIDTH, HEIGHT = 1200, 800


def save(page, name, height=HEIGHT):
    """As WebP, which is far smaller than PNG. Playwright's own screenshots cannot be WebP."""
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": WIDTH, "height": round(height)})
    shot = page.context.new_cdp_session(page).send(
        "Page.captureScreenshot", {"format": "webp", "quality": 85}
    )
    (IMAGES / f"{name}.webp").write_bytes(base64.b64decode(shot["data"]))


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Demo(Path(folder))) as demo,
        sync_playwright() as playwright,
    ):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto(demo.wait_until_ready().sign_in)
        page.get_by_role("button", name="without one").click()
        page.get_by_role("link", name="Everyday maths", exact=True).click()
        page.locator(".squares").first.wait_for()
        card = page.locator("#coverage").bounding_box()
        save(page, "collection", card["y"] + card["height"] + 16)
        page.get_by_role("link", name="Review what is assessed").click()
        page.wait_for_url("**/review?*")
        save(page, "review")


if __name__ == "__main__":
    main()
