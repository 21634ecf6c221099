"""A browser's page on a module's `site`, with every other host blocked."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    faults = []

    def block(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    with browser.new_context(base_url=address, viewport={"width": 1280, "height": 900}) as context:
        context.route(lambda url: not url.startswith(address), block)
        opened = context.new_page()
        opened.on("console", lambda message: faults.append(message.text))
        opened.on("pageerror", lambda error: faults.append(str(error)))
        yield opened
    assert faults == []
