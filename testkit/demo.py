"""`linkify demo` as a real process, with what it prints for its user."""

import re
from pathlib import Path

from testkit.servers import Process, eventually, free_port


class Demo(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__("demo", "--data", folder / "data", "--port", port, log=folder / f"{port}.log")

    def wait_until_ready(self):
        def printed_key():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"LINKIFY_API_KEY=(\S+)\n", self.log.read_text())

        self.key = eventually(printed_key, 180)[1]
        self.output = self.log.read_text()
        self.sign_in = re.search(r"\S+/welcome\S+", self.output)[0]
        self.course_file = Path(re.search(r"^ +(.+\.gift)$", self.output, re.M)[1])
        return self
