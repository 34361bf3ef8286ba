"""Which hosts a download may connect to."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from semfeat_os.errors import PictureError

# The metadata services that are not link-local: Alibaba, Azure, Oracle, and AWS and Google over IPv6.
_METADATA = tuple(map(ip_network, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::/32", "fd20:ce::/32")))
_CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48", "::/96")))


def is_named(url: httpx.URL, hosts: Sequence[str]) -> bool:
    """Whether one of `hosts` names the URL's, as `host`, `host:port` or `https://host`."""
    host = _bracketed(url.host)
    with_port = f"{host}:{url.port or (443 if url.scheme == 'https' else 80)}"
    names = {url.host, host, with_port, f"{url.scheme}://{url.netloc.decode()}", f"{url.scheme}://{with_port}"}
    names.add(url.raw_host.decode())
    return any(named.lower().rstrip("/") in names for named in hosts)


def permitted_addresses(host: str, port: int | None, public_only: bool) -> list[str]:
    """Every address of the host, or `PictureError` if any of them may not be contacted."""
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    reached = [_reached(ip_address(address)) for address in addresses]
    if any(each.is_link_local or any(each in network for network in _METADATA) for each in reached):
        raise PictureError(f"{host} is a link-local or cloud metadata address, which is never contacted")
    if public_only and not all(each.is_global and not getattr(each, "is_site_local", False) for each in reached):
        raise unnamed_host(host, "is a private or loopback address")
    return addresses


def unnamed_host(host: str, cause: str) -> PictureError:
    return PictureError(f"{host} {cause}; if the index's pictures are there, pass --allow-host {_bracketed(host)}")


def _reached(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
