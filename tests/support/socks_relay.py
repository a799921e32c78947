"""A SOCKS5 proxy on loopback that leads to one loopback port, whatever it is asked for."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager


@contextmanager
def socks_relay(port):
    """Gives the proxy's address, and a list that grows with each connection."""
    connections = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            client = self.request
            client.recv(256)
            client.sendall(b"\x05\x00")
            connections.append(client.recv(256))
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as server:
                other = {client: server, server: client}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{proxy.server_address[1]}", connections
        finally:
            proxy.shutdown()
