"""Adds the pages and their assets to the app."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from linkify_api.web import (
    accounts,
    admin,
    browsing,
    collections,
    disputes,
    explaining,
    exporting,
    finder,
    importing,
    learning,
    overview,
    rendering,
    review_batches,
    reviewing,
    suggestions,
)

_PAGES = (
    overview,
    collections,
    browsing,
    explaining,
    reviewing,
    review_batches,
    disputes,
    finder,
    learning,
    importing,
    exporting,
    accounts,
    admin,
    suggestions,
)


def install(app: FastAPI) -> None:
    app.add_api_route("/static/plots.css", rendering.plots_css, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("linkify_api.web", "static")]))
    for pages in _PAGES:
        app.include_router(pages.router, include_in_schema=False)
