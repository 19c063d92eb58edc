import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from edgesv.errors import ModelError
from edgesv.store import download


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "model.onnx").write_bytes(b"weights")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as httpd:
        url = f"http://127.0.0.1:{httpd.server_port}/model.onnx"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(download.PINNED, "campplus", download.Pinned(url, hashlib.sha256(b"weights").hexdigest()))
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def go_offline(server):
    server.shutdown()
    server.server_close()


def test_the_model_is_fetched_with_a_bar_and_then_cached(server, capsys):
    assert download.confirm_model_file("campplus", progress_bar=True).read_bytes() == b"weights"
    assert "100%" in capsys.readouterr().err
    go_offline(server)
    assert download.confirm_model_file("campplus").read_bytes() == b"weights"


def test_a_wrong_hash_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"tampered")
    with pytest.raises(ModelError, match="pinned hash"):
        download.confirm_model_file("campplus")
    assert not list((tmp_path / "cache").rglob("*.onnx"))


def test_offline_it_says_what_to_fetch_and_where_to_put_it(server, tmp_path):
    go_offline(server)
    with pytest.raises(ModelError, match=rf"fetch http://127.*put it at {tmp_path}/cache/edgesv/model\.onnx"):
        download.confirm_model_file("campplus")


@pytest.mark.parametrize("scheme", ["socks5", "nonsense"])
def test_a_proxy_that_cannot_be_used_is_not_called_a_wrong_hash(server, monkeypatch, scheme):
    go_offline(server)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", f"{scheme}://user:secret@127.0.0.1:{server.server_port}")
    with pytest.raises(ModelError) as caught:
        download.confirm_model_file("campplus")
    assert "pinned hash" not in str(caught.value)
    assert "secret" not in str(caught.value)
