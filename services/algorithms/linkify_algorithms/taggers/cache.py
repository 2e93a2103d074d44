"""Where taggers keep what was costly to work out."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    folder = Path(os.environ.get("LINKIFY_CACHE") or platformdirs.user_cache_dir("linkify"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
