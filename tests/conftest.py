"""Fixtures that every test gets. No test may reach past the loopback interface or the user's own keys."""

import ipaddress
import os
import socket
import socketserver
import threading

import pytest


def _is_local(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("localhost", "", None)


@pytest.fixture(scope="session")
def trap():
    """A loopback proxy that answers nothing and notes what was asked of it."""
    asked = []

    class Noting(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline(200).decode(errors="replace").strip())

    with socketserver.TCPServer(("127.0.0.1", 0), Noting) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, own_home, trap):
    """Stops any other look-up or connection, and fails the test even if the product swallows the error."""
    proxy, strays = trap
    strays.clear()
    for name, value in {
        "http_proxy": proxy,
        "https_proxy": proxy,
        "no_proxy": "127.0.0.1,localhost,::1",
    }.items():
        monkeypatch.setenv(name, value)  # for child processes
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def allow(host):
        if not _is_local(host):
            strays.append(host)
            raise OSError(f"tests may not contact {host}")

    def guarded_look_up(host, *rest, **options):
        allow(host)
        return look_up(host, *rest, **options)

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            allow(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    yield
    assert not strays, f"the test tried to contact {strays}"


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("REGISTRY_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REGISTRY_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def authority():
    from support.authority import Authority

    with Authority() as running:
        yield running


@pytest.fixture
def owner(tmp_path, authority):
    """A new registry on 2 January 2025, stamped by a loopback authority."""
    from support.owner import Owner

    return Owner(tmp_path / "owner", authority)


@pytest.fixture
def offline(tmp_path):
    """A new registry on 2 January 2025 that asks no authority."""
    from support.owner import Owner

    return Owner(tmp_path / "offline")
