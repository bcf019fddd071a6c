"""The page's server on a thread of its own, and a browser that stays off the network."""

import shutil
import threading
from contextlib import contextmanager

from superbracket.web.server import build_server, listen
from superbracket.web.workspace import Workspace

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def served(root):
    """Yields the address and the workspace."""
    root.mkdir()
    with listen(0) as listener, Workspace(root) as workspace:
        port = listener.getsockname()[1]
        server = build_server(workspace, port)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}/", workspace
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()
