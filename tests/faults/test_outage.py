import time
from contextlib import closing

from linkify import Client
from testkit.servers import ADMIN_KEY, Postgres, Server


def test_the_first_call_after_a_long_outage_of_postgresql_is_served(postgres, tmp_path):
    with (
        closing(Postgres()) as own,
        closing(Server("api", tmp_path, database_url=own.new_database())) as api,
        Client(api.wait_until_ready().url, ADMIN_KEY, retries=0) as client,
    ):
        own.stop()
        # Past a reconnecting pool's fourth try, when its pause has grown longer than a call will wait.
        until = time.monotonic() + 17
        while time.monotonic() < until:
            assert client.session.http.get("me").status_code == 503
        own.start()
        assert client.me().name == "admin"
