"""Where the service listens, and whom it answers."""

import hmac
import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from semfeat_os.errors import UsageError

MIN_TOKEN = 16
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+?)\.?)(?::\d+)?")


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    names: Sequence[str] = ()
    """The host names that clients use, beside `localhost` and `host`."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN},}}", self.token):
            raise UsageError(f"SEMFEAT_TOKEN must be at least {MIN_TOKEN} ASCII characters, with no spaces.")
        address = _address(self.host)
        if self.token is None and not (address.is_loopback if address else self.host == "localhost"):
            raise UsageError(
                f"Other machines can reach {self.host!r}, so the service needs a token there. "
                "Set SEMFEAT_TOKEN, for example to what `openssl rand -hex 24` prints."
            )
        if bad := [name for name in self.names if not re.fullmatch(r"[\w.-]+", name, re.ASCII)]:
            raise UsageError(f"--allow-host takes a host name with no scheme, port or wildcard, not {bad[0]!r}.")

    def accepts_host(self, header: str) -> bool:
        """A web page can point its own name at this machine (DNS rebinding), and cannot do so with an IP address."""
        if not (found := _HOST_HEADER.fullmatch(header.lower())):
            return False
        name = found[1] or found[2]
        return bool(_address(name)) or name in (each.lower() for each in ("localhost", self.host, *self.names))

    def accepts_authorization(self, header: str) -> bool:
        scheme, _, token = header.partition(" ")
        return self.token is None or (
            scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), self.token.encode())
        )


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
