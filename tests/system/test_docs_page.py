import pytest


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_docs_page_loads_nothing_from_elsewhere(api, browser):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{api.url}/docs")
    page.get_by_text("/api/v1/related/batch").first.wait_for()
    assert [url for url in asked if not url.startswith((api.url, "data:"))] == []
    page.close()
