"""Linkify as others get it: installed outside the checkout."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from testkit.servers import ADMIN_KEY, Server, environment

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")


@pytest.mark.skipif(not UV, reason="uv is not installed")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(source, tmp_path):
    def run(*command, **settings):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(**settings), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", "dist", ROOT)
        (wanted,) = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        wanted = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    run(UV, "venv", "-p", sys.executable, "env")
    run(UV, "pip", "install", "-p", "env", "-c", ROOT / "constraints.txt", wanted)
    command = tmp_path / "env" / "bin" / "linkify"
    (tmp_path / "votes.csv").write_text("resource,concept\nhttps://example.org/e1,force\n")
    with closing(Server("serve", tmp_path, program=[command])) as server:
        access = {"url": server.wait_until_ready().url, "api_key": ADMIN_KEY}
        run(command, "upload", "votes.csv", "--vocabulary", "physics", "--create", "--wait", **access)
        assert "force" in run(command, "related", "https://example.org/e1", **access)
