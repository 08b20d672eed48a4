import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from edgetrack.cli import main
from edgetrack.detector import load_detector, store
from edgetrack.settings.schema import Settings
from tests.detector.networks import write_yolox


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A tiny network that stands for the default model."""
    path = write_yolox(tmp_path / "tiny.onnx")
    monkeypatch.setattr(store, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(store, "SIZE_BYTES", path.stat().st_size)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return path


@pytest.fixture(autouse=True)
def server(model, monkeypatch):
    """The makers' site, on loopback. Like the real one, it redirects."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            self.send_response(302 if self.path == "/release" else site.status)
            self.send_header("Location", "/file")
            self.send_header("Content-Length", str(len(site.content) + site.missing))
            self.end_headers()
            self.wfile.write(site.content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as site:
        site.content, site.status, site.missing, site.requests = model.read_bytes(), 200, 0, 0
        monkeypatch.setattr(store, "URL", f"http://127.0.0.1:{site.server_port}/release")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        yield site
        site.shutdown()


def test_the_model_is_fetched_once_and_then_used(server, tmp_path):
    assert load_detector(Settings()) is None
    assert main(["model"]) == main(["model"]) == 0
    assert server.requests == 2
    assert load_detector(Settings()).path == tmp_path / "data/edgetrack/yolox_nano.onnx"
    assert load_detector(Settings(detector={"enabled": False})) is None


def test_a_damaged_copy_is_fetched_again(model):
    main(["model"])
    store.stored_model().write_bytes(b"half")
    assert main(["model"]) == 0
    assert store.stored_model().read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ({"status": 404}, 1, "Not Found"),
        ({"content": b"x", "missing": 100}, 1, "cut short"),
        ({"content": b"x" * 20_000}, 2, "SHA-256 differs"),
    ],
)
def test_a_failed_download_stores_nothing(server, capsys, tmp_path, fault, status, cause):
    vars(server).update(fault)
    assert main(["model"]) == status
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("data/*/*"))


def test_a_file_is_installed_and_a_bad_one_replaces_nothing(model, server, tmp_path, capsys):
    assert main(["model", str(model)]) == 0
    (tmp_path / "cut").write_bytes(model.read_bytes()[:100])
    assert main(["model", str(tmp_path / "cut")]) == main(["model", str(tmp_path / "none")]) == 2
    assert "it has 100 of" in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.glob("data/edgetrack/*")] == [model.read_bytes()]
    assert server.requests == 0


def test_what_root_stores_the_service_can_read(model, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_DATA_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(store, "SYSTEM_FOLDER", tmp_path / "share/edgetrack")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    umask = os.umask(0o077)
    try:
        main(["model", str(model)])
    finally:
        os.umask(umask)
    monkeypatch.setattr(os, "geteuid", lambda: 999)
    path = store.stored_model()
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o644, 0o755)
