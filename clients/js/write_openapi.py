"""Writes the API's OpenAPI document beside this file, without starting a server."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from linkify_api.app import create_app
from linkify_api.db.database import Database
from linkify_api.settings import ApiSettings

with TemporaryDirectory() as folder:
    app = create_app(ApiSettings(public_url=None, redis_url=None), Database(f"sqlite:///{folder}/unused.db"))
    Path(__file__).with_name("openapi.json").write_text(json.dumps(app.openapi()))
