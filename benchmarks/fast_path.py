"""What related search gains from its two shortcuts: the bypass of FastAPI's router, and shared round trips.

python -m benchmarks.fast_path [--votes N] [--stack NAME]

Three APIs serve one database in turns: one as it ships, and one without each shortcut. A shortcut that gains less
than a fifth is not worth its code.
"""

import sys
from contextlib import ExitStack, closing

import numpy as np

from benchmarks import load
from benchmarks.harness import each_install, serving
from testkit import servers

CHANGES = {
    "as shipped": "pass",
    "no bypass": "import linkify_api.app as app; app.Direct = lambda app, **_: app",
    "no shared round trips": "import linkify_api.db.batcher as batcher; batcher._MOST = 1; batcher._MOST_WAIT = 0",
}


def main() -> None:
    for count, stack, folder in each_install(__doc__, [1_000_000]):
        with ExitStack() as running:
            server = running.enter_context(serving(stack, folder, rate_limit=10**6))
            load.store(server, ballots := load.make_links(count))
            load.warm(load.at_rest(server.database_url))
            apis = {}  # All are new processes, so that none carries what the upload left in its memory.
            for name, change in list(CHANGES.items())[: 3 if stack == "production" else 2]:
                program = sys.executable, "-c", f"{change}; from linkify_cli.main import main; main()"
                settings = {"program": program, "database_url": server.database_url, "rate_limit": 10**6}
                apis[name] = running.enter_context(closing(servers.Server("serve", folder, **settings)))
            path = load.random_urls(ballots, "/api/v1/related?url=")
            ports = {name: int(api.wait_until_ready().url.rpartition(":")[2]) for name, api in apis.items()}
            rates = load.measure({name: (port, path) for name, port in ports.items()})
        shipped = rates.pop("as shipped")
        for name, without in rates.items():
            print(f"  As shipped against {name}: {np.median(np.divide(shipped, without)):.2f} times the rate")


if __name__ == "__main__":
    main()
