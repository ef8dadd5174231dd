"""Who may connect, and who may call what."""

import hmac
import ipaddress
import logging
import socket
import ssl
from pathlib import Path

import grpc

from harsanyi.errors import AuthenticationError, PermissionDeniedError, SetupError
from harsanyi_server.service.options import ServerOptions

log = logging.getLogger("harsanyi")


class Tokens:
    def __init__(self, options: ServerOptions) -> None:
        self._user, self._admin = (
            token and f"Bearer {token}".encode() for token in (options.token, options.admin_token)
        )

    def check(self, authorization: str, needs_admin: bool) -> None:
        if not (self._user or needs_admin):
            return
        given = authorization.encode(errors="replace")
        user, admin = (token and hmac.compare_digest(given, token) for token in (self._user, self._admin))
        if self._user and not (user or admin):
            raise AuthenticationError(
                "The token is missing or wrong. Give token=, or --token or HARSANYI_TOKEN."
            )
        if needs_admin and not admin:
            raise PermissionDeniedError(
                "This call needs the admin token."
                if self._admin
                else "This call is off: the server has no admin token."
            )


def listen(server: grpc.Server, options: ServerOptions) -> str:
    """Bind the port, and give the address."""
    bare, credentials = options.host.strip("[]"), _credentials(options)
    host = f"[{bare}]" if ":" in bare else bare
    try:
        found = socket.getaddrinfo(bare, None)
        if not all(ipaddress.ip_address(entry[4][0]).is_loopback for entry in found):
            _check_exposure(options)
        address = f"{host}:{options.port}"
        port = (
            server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        )
    except (RuntimeError, OSError, UnicodeError):
        raise SetupError(
            f"Cannot listen on {host}:{options.port}. Check the host, or choose a free --port."
        ) from None
    return f"{host}:{port}"


def _check_exposure(options: ServerOptions) -> None:
    if not (options.token or options.tls_client_ca or options.allow_anonymous):
        raise SetupError(
            f"On {options.host}, anyone who reaches the port could call the server. Set --token or "
            "--tls-client-ca, or accept that with --allow-anonymous."
        )
    if (options.token or options.admin_token) and not options.tls_cert:
        log.warning("without --tls-cert, tokens cross the network in the clear")


def _credentials(options: ServerOptions) -> grpc.ServerCredentials | None:
    cert, key, ca = options.tls_cert, options.tls_key, options.tls_client_ca
    if not (cert or key or ca):
        return None
    if not (cert and key):
        raise SetupError("TLS needs both --tls-cert and --tls-key.")
    try:
        # gRPC would report a bad file only as a port that it cannot bind.
        trial = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca)
        trial.load_cert_chain(cert, key, password="")
        roots = Path(ca).read_bytes() if ca else None
        return grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())], roots, bool(ca))
    except OSError as error:
        raise SetupError(f"Cannot use the TLS files: {error}") from None
