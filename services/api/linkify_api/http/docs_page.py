"""The API's docs page. Its assets come from an installed package, so it works offline."""

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles


def install(app: FastAPI) -> None:
    app.mount("/docs/assets", StaticFiles(packages=[("swagger_ui", "static")]))

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> JSONResponse:
        """Not `async`, so that it is built in a thread. FastAPI's own route builds it on the event loop."""
        return JSONResponse(app.openapi())

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="Linkify API",
            swagger_js_url="docs/assets/swagger-ui-bundle.js",
            swagger_css_url="docs/assets/swagger-ui.css",
            swagger_favicon_url="docs/assets/favicon-32x32.png",
            swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        )
