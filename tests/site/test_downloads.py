import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from apps.core import downloads
from apps.core.downloads import DownloadError, download, progress_bar

CONTENT = random.Random(0).randbytes(100_000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.offsets.append(asked)
        start = asked if self.server.resumes else 0
        self.send_response(416 if start >= len(CONTENT) else 206 if start else self.server.status)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.wfile.write(CONTENT[start:][: self.server.cuts.pop(0) if self.server.cuts else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    """It drops the connection after each number of bytes in `cuts`, and behaves once they are used up."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "ATTEMPTS", 2)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/file"
        server.offsets, server.cuts, server.resumes, server.status = [], [], True, 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "file"


def test_a_download_that_keeps_being_cut_resumes_each_time(mirror, target):
    mirror.cuts = [10_000] * 9

    with progress_bar("files") as bar:
        download(mirror.url, target, sha256=SHA256, bar=bar)

    assert target.read_bytes() == CONTENT
    assert mirror.offsets == list(range(0, 100_000, 10_000))
    assert bar.n == len(CONTENT)


def test_the_next_start_resumes_what_was_given_up_and_the_one_after_fetches_nothing(mirror, target):
    mirror.cuts = [30_000, 0, 0]
    with pytest.raises(DownloadError, match="connection failed"):
        download(mirror.url, target, sha256=SHA256)
    assert not target.exists()

    mirror.offsets.clear()
    for _ in range(2):
        download(mirror.url, target, sha256=SHA256)

    assert (target.read_bytes(), mirror.offsets) == (CONTENT, [30_000])


def test_a_server_that_cannot_resume_sends_it_all_again(mirror, target):
    mirror.cuts, mirror.resumes = [30_000], False

    download(mirror.url, target)

    assert target.read_bytes() == CONTENT


def test_a_damaged_file_is_not_kept(mirror, target):
    with pytest.raises(DownloadError, match="damaged"):
        download(mirror.url, target, sha256="0" * 64)

    assert list(target.parent.iterdir()) == []


def test_a_missing_file_is_asked_for_once(mirror, target):
    mirror.status = 404

    with pytest.raises(DownloadError, match="404"):
        download(mirror.url, target)

    assert mirror.offsets == [0]


def test_a_proxy_that_cannot_be_used_is_named(mirror, target, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://127.0.0.1:1")

    with pytest.raises(DownloadError, match="ALL_PROXY"):
        download(mirror.url, target)
