"""A home-made certificate, as a private broker has."""

import subprocess


class Certificates:
    """One self-signed certificate for 127.0.0.1 serves as the authority, the broker's and the client's."""

    def __init__(self, folder):
        self.certificate, self.key = folder / "broker.crt", folder / "broker.key"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [*request.split(), "-out", self.certificate, "-keyout", self.key], check=True, capture_output=True
        )
        self.listener = f"cafile {self.certificate}\ncertfile {self.certificate}\nkeyfile {self.key}\n"
