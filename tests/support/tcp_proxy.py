"""A loopback proxy that can play a server which is frozen, or lost in mid-reply."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class TcpProxy:
    def __init__(self, url: str):
        target = urlsplit(url)
        self._target = (target.hostname, target.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{target.scheme}://127.0.0.1:{self._listener.getsockname()[1]}"
        #: While set, every byte is dropped and no connection is closed.
        self.black_hole = False
        #: Once a client has sent these bytes, its connection ends in place of the reply.
        self.cut_after: bytes | None = None
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        doomed = threading.Event()

        def reply() -> None:
            with suppress(OSError):
                while (data := server.recv(65536)) and not doomed.is_set():
                    if not self.black_hole:
                        client.sendall(data)
                client.shutdown(socket.SHUT_RDWR)

        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=reply, daemon=True).start()
            while data := client.recv(65536):
                if self.cut_after and self.cut_after in data:
                    self.cut_after = None
                    doomed.set()
                if not self.black_hole:
                    server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)
