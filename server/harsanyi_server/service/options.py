"""How a server is set up. Each field is a flag of `harsanyi serve`, which holds its default and its meaning."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ServerOptions:
    path: Path
    host: str
    port: int
    device: str
    token: str | None = field(repr=False)
    admin_token: str | None = field(repr=False)
    allow_anonymous: bool
    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    threads: int | None
    memory: int
    queue_seconds: float
    max_request_mb: int
    max_upload_mb: int
    metrics_host: str
    metrics_port: int | None
    drain_delay: float
    grace: float
