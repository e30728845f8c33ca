"""Serves one folder to this computer alone.

usage: serve.py FOLDER PORT
"""

import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def serve(folder: str, port: str) -> None:
    try:
        server = ThreadingHTTPServer(
            ("127.0.0.1", int(port)), partial(SimpleHTTPRequestHandler, directory=folder)
        )
    except (OSError, OverflowError, ValueError) as error:
        sys.exit(f"cannot serve on port {port}: {error}; choose another, as in make web-demo PORT=8001")
    host, bound_port = server.socket.getsockname()
    print(f"Open http://{host}:{bound_port}/ and press Ctrl-C here when you are done.")
    print(
        f"For an Android phone on USB, first run: adb reverse tcp:{bound_port} tcp:{bound_port}", flush=True
    )
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    serve(*sys.argv[1:])
