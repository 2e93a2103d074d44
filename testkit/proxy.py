"""A private nginx that ends TLS, and self-signed certificates."""

import shutil
import subprocess
from pathlib import Path

from testkit.servers import eventually, listens

SITE_FILE = Path(__file__).parents[1] / "deploy" / "nginx" / "linkify.conf"


def self_signed(folder, name="IP:127.0.0.1"):
    """The paths of a new certificate for `name`, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = [*request.split(), f"subjectAltName={name}", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


class Nginx:
    """Runs the file in `deploy/` with local addresses and paths. `edits` maps more of its text to replacements."""

    PROGRAM = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")

    def __init__(self, folder, port, upstream, edits):
        self.certificate, key = self_signed(folder)
        self.log, site = folder / "access.log", SITE_FILE.read_text()
        local = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/certs/school.example.pem": self.certificate,
            "/etc/ssl/private/school.example.key": key,
            "/var/log/nginx/linkify.log": self.log,
            "http://127.0.0.1:8000": upstream,
        }
        for old, new in [*edits.items(), *local.items()]:
            assert old in site, old
            site = site.replace(old, str(new))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {folder / kind};\n" for kind in kinds)
        (settings := folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder / 'nginx.pid'}; error_log stderr;\n"
            f"events {{}}\nhttp {{\naccess_log off;\n{temporary}{site}}}\n"
        )
        self.process = subprocess.Popen([self.PROGRAM, "-c", settings])
        eventually(lambda: self.process.poll() is not None or listens(port))
        assert self.process.poll() is None, "nginx did not start"

    def close(self):
        self.process.kill()
        self.process.wait()
