"""Forward proxies on loopback. Whatever host is asked for, they connect to one loopback port."""

import base64
import contextlib
import select
import socket
import socketserver
import threading

USER, PASSWORD = "me", "CANARY:p@ss"
USERINFO = "me:CANARY%3Ap%40ss"


class ForwardProxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP CONNECT and SOCKS5, and wants a password with both."""

    daemon_threads = True

    def __init__(self, target_port, tls=None):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.target_port = target_port
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.hosts = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        host = self.socks() if self.rfile.read(1) == b"\5" else self.connect()
        if not host:
            return
        self.server.hosts.append(host)
        target = socket.create_connection(("127.0.0.1", self.server.target_port))
        with target, contextlib.suppress(OSError):
            other = {target: self.request, self.request: target}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def connect(self):
        first, *headers = iter(lambda: self.rfile.readline().strip(), b"")
        token = base64.b64encode(f"{USER}:{PASSWORD}".encode())
        is_known = any(line.endswith(b"Basic " + token) for line in headers)
        self.wfile.write(b"HTTP/1.1 %s\r\n\r\n" % (b"200 OK" if is_known else b"407 Who"))
        return is_known and first.split()[1].decode().rpartition(":")[0]

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def socks(self):
        self.counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        is_known = (self.counted().decode(), self.counted().decode()) == (USER, PASSWORD)
        self.wfile.write(b"\1\0" if is_known else b"\1\1")
        if not is_known:
            return None
        is_name = self.rfile.read(4)[3] == 3
        host = self.counted().decode() if is_name else socket.inet_ntoa(self.rfile.read(4))
        self.rfile.read(2)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return host
