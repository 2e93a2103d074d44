import socket
from contextlib import closing

import pytest

from linkify import InputError
from linkify.runtime.queue import check_url
from testkit.servers import COMBINER_KEY, Process


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:6379",
        "http://127.0.0.1",
        "redis://",
        "redis://127.0.0.1:port",
        "redis://127.0.0.1/one",
        "redis://127.0.0.1/0?nope=1",
        "redis://[::1",
        "unix://",
    ],
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(InputError, match="LINKIFY_REDIS_URL must be"):
        check_url(url)


@pytest.mark.parametrize(
    "url",
    [
        "redis://127.0.0.1",
        "redis://:p%40ss@[::1]:6379/12",
        "rediss://me:pw@127.0.0.1/0?ssl_cert_reqs=none",
        "unix:///nowhere/redis.sock?db=1",
    ],
)
def test_a_sound_url_passes_with_no_server(url):
    assert check_url(url) is None


def test_a_combiner_refuses_it_without_waiting_for_the_api_or_showing_the_password(tmp_path):
    with socket.socket() as absent:
        absent.bind(("127.0.0.1", 0))
        settings = {"url": f"http://127.0.0.1:{absent.getsockname()[1]}", "combiner_key": COMBINER_KEY}
        redis_url = "redis://:hunter2@127.0.0.1:port/0"
        with closing(Process("combiner", log=tmp_path / "log", redis_url=redis_url, **settings)) as combiner:
            assert combiner.process.wait(60) == 1
    (line,) = combiner.log.read_text().splitlines()
    assert line.startswith("Error: LINKIFY_REDIS_URL must be redis://")
    assert "hunter2" not in line
