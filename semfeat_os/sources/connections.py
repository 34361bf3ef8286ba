"""HTTP connections that never reach a cloud's metadata service and never outlast a deadline."""

import socket
import ssl
import time
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from semfeat_os.errors import PictureError
from semfeat_os.sources.urls import is_url

deadline: ContextVar[float] = ContextVar("deadline")
"""The `time.monotonic()` at which this thread's download is given up."""

_CONNECT_SECONDS = 10
# The metadata services that are not link-local: Alibaba, Azure, Oracle, and AWS and Google over IPv6.
_METADATA = tuple(map(ip_network, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::/32", "fd20:ce::/32")))
_CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48", "::/96")))


def transport_for(url: httpx.URL) -> httpx.BaseTransport:
    """The shared connection pool for a URL, through the environment's proxy where it names one."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return _transport(None)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not is_url(proxy):
        raise PictureError("only http(s) proxies can be used; set HTTPS_PROXY and HTTP_PROXY to one, or NO_PROXY")
    # The proxy makes the connection, so this is the most that can be checked; it may know names that we do not.
    with suppress(socket.gaierror):
        _permitted_addresses(url.raw_host.decode(), url.port)
    return _transport(proxy)


def _permitted_addresses(host: str, port: int | None) -> list[str]:
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if any(_is_forbidden(ip_address(address)) for address in addresses):
        raise PictureError(f"{host} is a link-local or cloud metadata address, which is never contacted")
    return addresses


def _is_forbidden(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.sixtofour:
            return _is_forbidden(address.sixtofour)
        if any(address in network for network in _CARRY_IPV4):
            return _is_forbidden(IPv4Address(address.packed[-4:]))
    return address.is_link_local or any(address in network for network in _METADATA)


def _seconds_left() -> float:
    left = deadline.get() - time.monotonic()
    if left <= 0:
        raise httpcore.ReadTimeout
    return left


class _Stream(httpcore.NetworkStream):
    """httpx's own time limits apply to each read, so a server that drips bytes would never meet them."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _Stream(self._stream.start_tls(ssl_context, server_hostname, _seconds_left()))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _Network(httpcore.SyncBackend):
    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        """Connects to the very address that was checked, so a name cannot change its answer in between."""
        try:
            *others, last = _permitted_addresses(host, port)
        except socket.gaierror as error:
            kind = httpcore.ConnectError if error.errno == socket.EAI_AGAIN else PictureError
            raise kind(f"the host {host} cannot be found: {error.strerror}") from error
        for address in others:
            try:
                return self._connect(address, port)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._connect(last, port)

    def _connect(self, address: str, port: int) -> httpcore.NetworkStream:
        return _Stream(super().connect_tcp(address, port, min(_CONNECT_SECONDS, _seconds_left())))


class _Transport(httpx.HTTPTransport):
    def __init__(self, proxy_url: str | None) -> None:
        # httpx has no parameter for the network. Its own pool is never built, so nothing unguarded can be used.
        proxy = httpx.Proxy(proxy_url) if proxy_url else None
        self._pool = httpcore.ConnectionPool(
            ssl_context=httpx.create_ssl_context(),
            proxy=httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth) if proxy else None,
            max_connections=None,
            max_keepalive_connections=64,
            keepalive_expiry=5,
            network_backend=_Network(),
        )


_transport = cache(_Transport)
