"""Where a cluster is, and how to prove who we are to it."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from semfeat_os.errors import UsageError


@dataclass(frozen=True)
class ConnectionOptions:
    """With no `url`, the local node is meant. A name and password in the URL move to `user` and `password`."""

    url: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_cert: Path | str | None = None
    client_cert: Path | str | None = None
    client_key: Path | str | None = None
    aws_region: str | None = None
    aws_service: str = "es"
    insecure: bool = False
    timeout: float = 120.0
    """Seconds to wait for one answer."""

    def __post_init__(self) -> None:
        if self.url is not None:
            parts = _split(self.url)
            address = parts.netloc.rpartition("@")[2]
            object.__setattr__(self, "url", f"{parts.scheme}://{address}{parts.path.rstrip('/')}")
            object.__setattr__(self, "user", self.user or unquote(parts.username or "") or None)
            object.__setattr__(self, "password", self.password or unquote(parts.password or "") or None)
        if self.user and not self.password:
            raise UsageError(f"The user {self.user!r} has no password. Set SEMFEAT_PASSWORD.")
        if self.user and self.aws_region:
            raise UsageError("A request carries a password or an AWS signature, not both. Drop --user or --aws-region.")
        if self.client_key and not self.client_cert:
            raise UsageError("--client-key needs --client-cert.")
        if self.timeout <= 0:
            raise UsageError(f"The timeout must be above zero, not {self.timeout}.")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    # The URL is not quoted, since nobody can tell which part of a malformed one is the password.
    if not valid or parts.query or parts.fragment or "@" in parts.path:
        raise UsageError(
            "The cluster's URL must look like https://HOST:9200, with no query. "
            "Give a password with special characters in SEMFEAT_PASSWORD."
        )
    return parts
