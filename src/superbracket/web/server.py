"""Starting and stopping: the loopback socket, the browser, and the temporary folder."""

import os
import shutil
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import uvicorn

from ..errors import OptionError, SuperbracketError
from .routes import build_app
from .workspace import Workspace

FOLDER_PREFIX = "superbracket-page-"
PATIENCE = 1  # seconds that open requests get when the server stops


def serve(port: int | None = None, open_browser: bool = True, announce: Callable[[str], None] | None = None) -> None:
    """Serve until interrupted, on `port` or any free one. `announce` is given the page's address."""
    with listen(port or 0) as listener:
        sweep()
        port = listener.getsockname()[1]
        address = f"http://127.0.0.1:{port}/"
        with Workspace(Path(tempfile.mkdtemp(prefix=f"{FOLDER_PREFIX}{os.getpid()}-"))) as workspace:
            server = build_server(workspace, port)
            if announce is not None:
                announce(address)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            with stopped_by_signals(server):
                server.run([listener])


@contextmanager
def stopped_by_signals(server: uvicorn.Server) -> Iterator[None]:
    """Closing the terminal or a plain `kill` would end the process with the temporary folder still there."""
    fatal = [number for number in signal.Signals if number.name in ("SIGHUP", "SIGTERM")]
    with ExitStack() as stack:
        for number in fatal if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, server.handle_exit))
        yield


def build_server(workspace: Workspace, port: int) -> uvicorn.Server:
    config = uvicorn.Config(
        build_app(workspace, port),
        log_level="error",
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=PATIENCE,
    )
    return uvicorn.Server(config)


def listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise OptionError("port must lie between 0 and 65535")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise SuperbracketError(f"Cannot serve the page on port {port}: {reason}. Choose another --port") from error


def sweep() -> None:
    """Remove the folders of servers that were killed before they could."""
    for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*-*"):
        with suppress(ValueError, OSError):
            if not psutil.pid_exists(int(folder.name.removeprefix(FOLDER_PREFIX).split("-")[0])):
                shutil.rmtree(folder)
