"""RFC 3161 authorities for tests: a quick one whose clock can be set, and `openssl ts`."""

import hashlib
import shutil
import subprocess
import tempfile
import threading
import time as clock
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from registry.ledger.der import CONTEXT_0, INTEGER, OCTET_STRING, SEQUENCE, SET, children, encode, integer
from registry.ledger.tokens import request

DER, PEM = serialization.Encoding.DER, serialization.Encoding.PEM
GENERALIZED_TIME = 0x18
SHA256 = bytes.fromhex("300b0609608648016503040201")
ECDSA_WITH_SHA256 = bytes.fromhex("300a06082a8648ce3d040302")
SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
CONTENT_TYPE = bytes.fromhex("06092a864886f70d010903")
MESSAGE_DIGEST = bytes.fromhex("06092a864886f70d010904")
TST_INFO = bytes.fromhex("060b2a864886f70d0109100104")
SIGNING_CERTIFICATE = bytes.fromhex("060b2a864886f70d010910022f")
POLICY = bytes.fromhex("0603883701")  # 2.999.1, under the arc for examples


class Identity:
    """A key and its certificate: a CA's where `purpose` is None, and self-signed where `issuer` is."""

    def __init__(self, name, issuer=None, purpose=None, years=(2000, 2100), serial=None):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        issuer = issuer or self
        builder = x509.CertificateBuilder(
            issuer.name,
            self.name,
            self.key.public_key(),
            serial or x509.random_serial_number(),
            *(datetime(year, 1, 1) for year in years),
        ).add_extension(x509.BasicConstraints(ca=purpose is None, path_length=None), critical=True)
        if purpose:
            builder = builder.add_extension(x509.ExtendedKeyUsage([purpose]), critical=True)
        self.certificate = builder.sign(issuer.key, hashes.SHA256())
        self.der, self.pem = self.certificate.public_bytes(DER), self.certificate.public_bytes(PEM)


class Loopback:
    """As a context manager, a server at `url` that hands each POST to `serve(handler, body)`."""

    def __init__(self, serve):
        self.serve, self.tls = serve, None  # an ssl context, for https

    def __enter__(self):
        serve = self.serve

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                serve(self, self.rfile.read(int(self.headers["Content-Length"])))

            def answer(self, status, body):
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        class Server(ThreadingTCPServer):
            daemon_threads, request_queue_size = True, 64

        self._server = Server(("127.0.0.1", 0), Handler)
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._server.server_address[1]}/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Authority(Loopback):
    """Set `now` (POSIX seconds; None is the true time) for its clock, and `down` for an outage.

    Its tokens state an accuracy of one second. Change `signer`, `carried` or `accuracy` to spoil them.
    """

    def __init__(self, now=None):
        super().__init__(self._serve)
        self.now, self.down = now, False
        self.issuer = Identity("Test root")
        self.signer = Identity("Test authority", self.issuer, ExtendedKeyUsageOID.TIME_STAMPING)
        self.root, self.root_pem = self.issuer.der, self.issuer.pem
        self.carried = [self.signer.der]
        self.accuracy = encode(SEQUENCE, integer(1))

    def token(self, message, time=None):
        """A whole response over `message`, at `time` or else by this authority's clock."""
        return self.reply(request(message), time)

    def _serve(self, handler, query):
        handler.answer(*((503, b"") if self.down else (200, self.reply(query))))

    def reply(self, query, time=None):
        _, imprint, *options = children(query)
        moment = next(each for each in (time, self.now, int(clock.time())) if each is not None)
        written = f"{datetime.fromtimestamp(moment, UTC):%Y%m%d%H%M%S.%f}".rstrip("0").rstrip(".") + "Z"
        statement = encode(
            SEQUENCE,
            integer(1),
            POLICY,
            imprint,
            integer(x509.random_serial_number()),
            encode(GENERALIZED_TIME, written.encode()),
            self.accuracy,
            *(option for option in options if option[0] == INTEGER),  # the nonce
        )
        signed_data = encode(
            SEQUENCE,
            integer(3),
            encode(SET, SHA256),
            encode(SEQUENCE, TST_INFO, encode(CONTEXT_0, encode(OCTET_STRING, statement))),
            encode(CONTEXT_0, *self.carried),
            encode(SET, self._sign(statement)),
        )
        token = encode(SEQUENCE, SIGNED_DATA, encode(CONTEXT_0, signed_data))
        return encode(SEQUENCE, encode(SEQUENCE, integer(0)), token)

    def _sign(self, statement):
        def digest(data):
            return encode(OCTET_STRING, hashlib.sha256(data).digest())

        values = {
            CONTENT_TYPE: TST_INFO,
            MESSAGE_DIGEST: digest(statement),
            SIGNING_CERTIFICATE: encode(
                SEQUENCE, encode(SEQUENCE, encode(SEQUENCE, digest(self.signer.der)))
            ),
        }
        attributes = sorted(encode(SEQUENCE, name, encode(SET, value)) for name, value in values.items())
        certificate = self.signer.certificate
        return encode(
            SEQUENCE,
            integer(1),
            encode(SEQUENCE, certificate.issuer.public_bytes(), integer(certificate.serial_number)),
            SHA256,
            encode(CONTEXT_0, *attributes),
            ECDSA_WITH_SHA256,
            encode(OCTET_STRING, self.signer.key.sign(encode(SET, *attributes), ec.ECDSA(hashes.SHA256()))),
        )


class OpensslAuthority(Authority):
    """The same, but `openssl ts` writes the tokens, always at the true time. Skips where that is absent."""

    SETTINGS = """
        [stamps]
        serial = serial.txt
        default_policy = 2.999.1
        signer_digest = sha256
        digests = sha256, sha512
        accuracy = secs:1
    """

    def __init__(self):
        if not shutil.which("openssl"):
            pytest.skip("openssl is not installed")
        super().__init__()

    def reply(self, query, time=None):
        assert time is None and self.now is None, "openssl stamps at the true time"
        key = self.signer.key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        files = {"settings": self.SETTINGS.encode(), "query": query, "signer": self.signer.pem, "key": key}
        command = (
            "openssl ts -reply -config settings -section stamps -queryfile query -signer signer -inkey key"
        )
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            return subprocess.run(command.split(), cwd=folder, capture_output=True, check=True).stdout
