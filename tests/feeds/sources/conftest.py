import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from crudecast.feeds.sources import downloads

KEY = "Made+Up/Key-1234567890"


@pytest.fixture
def server(monkeypatch):
    """Answer with ``server.reply(query)``: a status and a body, or None for silence."""
    state = SimpleNamespace(reply=lambda query: (404, ""), requests=[])
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            query = dict(parse_qsl(address.query))
            state.requests.append((address.path, query))
            answer = state.reply(query)
            if answer is None:
                finished.wait(30)
                return
            status, body, *promised = answer
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + sum(promised)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        state.address = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setenv("CRUDECAST_FRED_URL", state.address)
        monkeypatch.setenv("CRUDECAST_EIA_URL", state.address)
        monkeypatch.setenv("EIA_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "_PAUSES", (0, 0))
        yield state
        finished.set()
        http.shutdown()
