import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import trialbook as tb
from trialbook.commands.classroom import gather_data
from trialbook.tables.catalog import catalog
from trialbook.tables.download import DataUnavailable, fetch

CONTENT = b"id,resp\n" + b"1,1\n" * 5000


class Server(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:3000], "/altered": CONTENT[::-1]}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.delenv("TRIALBOOK_DATA", raising=False)
    monkeypatch.delenv("TRIALBOOK_STAND_INS", raising=False)
    monkeypatch.setenv("TRIALBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Server) as running:
        running.asked = []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def file(port, path="/whole"):
    return {
        "name": "t.csv",
        "url": f"http://127.0.0.1:{port}{path}",
        "sha256": hashlib.sha256(CONTENT).hexdigest(),
    }


def test_a_file_is_downloaded_once(server):
    assert [fetch(file(server.server_port), "t").read_bytes() for _ in range(2)] == [CONTENT, CONTENT]
    assert server.asked == ["/whole"]


@pytest.mark.parametrize(
    ("path", "cause"), [("/gone", "answered 404"), ("/cut", "broke off"), ("/altered", "checksum")]
)
def test_a_failed_download_leaves_nothing_in_the_cache(server, tmp_path, path, cause):
    fetch(file(server.server_port), "t").write_bytes(CONTENT[:99])
    with pytest.raises(DataUnavailable, match=cause):
        fetch(file(server.server_port, path), "t")
    assert not list((tmp_path / "cache").iterdir())


def test_a_damaged_cached_file_is_replaced(server):
    fetch(file(server.server_port), "t").write_bytes(b"damaged")
    assert fetch(file(server.server_port), "t").read_bytes() == CONTENT


def test_offline_there_are_three_ways_on_and_no_unasked_stand_in(server, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setitem(catalog()["stroop"], "files", [file(unanswered.getsockname()[1])])
        with pytest.raises(
            DataUnavailable, match=r"(?s)no connection.*internet.*TRIALBOOK_DATA.*stand_in=True"
        ):
            tb.load("stroop")


def test_a_folder_filled_by_the_data_command_needs_no_network(server, monkeypatch, tmp_path):
    for about in catalog().values():
        monkeypatch.setitem(about, "files", [file(server.server_port)])
    gather_data(tmp_path / "usb stick")
    monkeypatch.setenv("TRIALBOOK_DATA", str(tmp_path / "usb stick"))
    assert fetch(file(server.server_port, "/gone"), "t") == tmp_path / "usb stick" / "t.csv"


def test_a_damaged_file_in_the_folder_is_refused_and_left_alone(server, monkeypatch, tmp_path):
    (tmp_path / "t.csv").write_bytes(CONTENT[:99])
    monkeypatch.setenv("TRIALBOOK_DATA", str(tmp_path))
    with pytest.raises(DataUnavailable, match="damaged"):
        fetch(file(server.server_port), "t")
    assert (tmp_path / "t.csv").read_bytes() == CONTENT[:99]


def test_a_mistyped_folder_is_named(server, monkeypatch, tmp_path):
    monkeypatch.setenv("TRIALBOOK_DATA", str(tmp_path / "nowhere"))
    with pytest.raises(DataUnavailable, match="nowhere, which is not a folder"):
        fetch(file(server.server_port), "t")


def test_an_unknown_table_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"no table called 'strop'.*brightness.*stroop"):
        tb.load("strop")


def test_a_stand_in_says_what_it_is(monkeypatch, capsys):
    monkeypatch.setenv("TRIALBOOK_STAND_INS", "1")
    assert tb.load("stroop").equals(tb.load("stroop", stand_in=True))
    assert "simulated stand-in" in capsys.readouterr().out
