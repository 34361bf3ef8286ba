"""Fetches a URL within limits on time and size, with retries, and shows headers only to those meant to see them."""

import hashlib
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

import httpx

from semfeat_os.errors import PictureError
from semfeat_os.sources.connections import deadline, transport_for
from semfeat_os.sources.files import check_size
from semfeat_os.sources.options import SourceOptions

T = TypeVar("T")

FIRST_PAUSE = 0.25
_MAX_REDIRECTS = 10
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_HEADERS = {"User-Agent": "semfeat-os", "Accept": "image/*,*/*;q=0.5", "Accept-Encoding": "identity"}


def download(url: str, options: SourceOptions) -> bytes:
    return _get(url, options, {}, lambda response: _body(response, options.max_download_bytes))


def remote_version(url: str, options: SourceOptions) -> str:
    """The server's ETag or date with the size, or a hash of the whole picture where it gives neither."""
    # One byte by GET, since signed URLs refuse HEAD.
    validators = _get(url, options, {"Range": "bytes=0-0"}, _validators)
    return validators or hashlib.sha256(download(url, options)).hexdigest()[:32]


def _validators(response: httpx.Response) -> str | None:
    headers = response.headers
    size = headers.get("content-range", "").rpartition("/")[2] or headers.get("content-length", "")
    if headers.get("content-length") == "1":
        _body(response, 1)  # Only a finished response gives its connection back for reuse.
    mark = headers.get("etag") or headers.get("last-modified")
    return f"{size}-{mark}" if mark else None


def _body(response: httpx.Response, max_bytes: int) -> bytes:
    if (length := response.headers.get("content-length", "")).isdecimal():
        check_size(int(length), max_bytes)
    # Other and stacked encodings can turn one read into gigabytes before the size is checked.
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise PictureError("the server compressed the picture in a way that was not asked for")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        check_size(len(body), max_bytes)
    return bytes(body)


def _get(url: str, options: SourceOptions, extra: dict[str, str], consume: Callable[[httpx.Response], T]) -> T:
    deadline.set(time.monotonic() + options.timeout)
    for attempt in range(options.retries + 1):
        pause = FIRST_PAUSE * 2**attempt
        try:
            with closing(_follow(httpx.URL(url), options, extra)) as response:
                if response.is_success:
                    return consume(response)
                cause = (
                    f"the server answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
                )
                if response.status_code not in _PASSING_STATUSES:
                    break
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    pause = max(pause, int(asked))
        except (httpx.InvalidURL, UnicodeError):
            # The library's message can quote a password.
            raise PictureError("the URL, or one that it redirects to, is not valid") from None
        except httpx.ConnectTimeout:
            cause = "the server did not accept a connection in time"
        except httpx.TimeoutException:
            cause = f"the download took longer than the limit of {options.timeout:g} s"
        except httpx.HTTPError as error:
            cause = f"the download failed: {error}"
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                break
        if attempt == options.retries or pause >= deadline.get() - time.monotonic():
            break
        time.sleep(pause)
    raise PictureError(cause)


def _follow(first: httpx.URL, options: SourceOptions, extra: dict[str, str]) -> httpx.Response:
    """Redirects are followed here, below `httpx.Client`, which would forward our headers, keep cookies and log URLs."""
    url = first
    for _ in range(_MAX_REDIRECTS + 1):
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
            raise httpx.InvalidURL("not http(s)")
        request = httpx.Request("GET", url, headers=_HEADERS | extra)
        if _may_see_headers(url, first, options):
            request.headers.update(options.headers)
        if url.userinfo:
            request = next(httpx.BasicAuth(url.username, url.password).auth_flow(request))
        response = transport_for(url).handle_request(request)
        if not response.has_redirect_location:
            return response
        response.close()
        url = url.join(response.headers["location"])
    raise PictureError(f"the URL redirects more than {_MAX_REDIRECTS} times")


def _may_see_headers(url: httpx.URL, first: httpx.URL, options: SourceOptions) -> bool:
    if first.scheme == "https" and url.scheme != "https":
        return False
    if not options.header_hosts:
        return url.netloc == first.netloc
    host = f"[{url.host}]" if ":" in url.host else url.host
    with_port = f"{host}:{url.port or (443 if url.scheme == 'https' else 80)}"
    names = {host, with_port, f"{url.scheme}://{url.netloc.decode()}", f"{url.scheme}://{with_port}"}
    return any(named.lower().rstrip("/") in names for named in options.header_hosts)
