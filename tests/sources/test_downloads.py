import gzip
import logging
import pickle
import ssl
import time

import pytest
import trustme

from semfeat_os.errors import PictureError, UsageError
from semfeat_os.sources import downloads as connections
from semfeat_os.sources.ids import without_secrets
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions


def picture(url, **options):
    return Locator.trusted(options=SourceOptions(**options)).picture(url)


def pixels(request):
    request.reply(200, b"pixels")


def redirect_to(url):
    return lambda request: request.reply(302, headers={"Location": url})


def test_secrets_are_sent_but_never_shown(serve, read, caplog):
    caplog.set_level(logging.DEBUG)
    server = serve(pixels)
    [record], _ = read(f"http://ann:hunter2@{server.host}/a?w=9&token=hunter2", headers={"X-Key": "hunter2"})
    assert pickle.loads(pickle.dumps(record)).picture.read() == b"pixels"
    [(path, headers)] = server.requests
    assert (path, headers["Authorization"]) == ("/a?w=9&token=hunter2", "Basic YW5uOmh1bnRlcjI=")
    assert record.id.partition("#")[0] == record.picture.location == f"{server.url}/a?w=9"
    assert "hunter2" not in repr(record) + caplog.text


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://h/a?X-Amz-Credential=c&X-Amz-Date=1&X-Amz-Signature=s&versionId=3", "https://h/a?versionId=3"),
        ("https://h/a?sv=1&se=2&sp=r&sig=s", "https://h/a"),
        ("https://h/a?Expires=1&Signature=s&Key-Pair-Id=k", "https://h/a"),
        ("https://u:p@ss@h/a@2x.jpg#top", "https://h/a@2x.jpg"),
        ("https://h/get?key=a.jpg&sp=2", "https://h/get?key=a.jpg&sp=2"),
    ],
)
def test_signatures_leave_the_location(url, expected):
    assert without_secrets(url) == expected


def test_passing_faults_are_retried(serve):
    def drop(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\npix")
        request.close_connection = True

    steps = [lambda request: request.reply(503), drop, lambda request: request.reply(429), pixels]
    assert picture(serve(lambda request: steps.pop(0)(request)).url).read() == b"pixels"


@pytest.mark.parametrize(
    ("status", "headers", "cause", "requests"),
    [
        (404, {}, "404 Not Found", 1),
        (500, {}, "500", 4),
        (429, {"Retry-After": "3600"}, "429", 1),
        (302, {"Location": "/again"}, "redirects more than 10", 11),
        (200, {"Content-Length": 10**12}, "larger than the limit", 1),
        (200, {"Content-Encoding": "gzip, gzip"}, "compressed", 1),
    ],
)
def test_lasting_faults_name_their_cause(serve, status, headers, cause, requests):
    server = serve(lambda request: request.reply(status, headers=headers))
    with pytest.raises(PictureError, match=cause):
        picture(server.url).read()
    assert len(server.requests) == requests


@pytest.mark.parametrize("url", ["http://", "http://ann:hunter2/a", "http://127.0.0.1:99999/", "http://[::1/"])
def test_a_malformed_url(url):
    with pytest.raises(PictureError, match="not valid"):
        picture(url).read()


def test_an_endless_or_inflating_body_stops_at_the_limit(serve):
    def endless(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            request.wfile.write(bytes(65536))

    for respond in (endless, lambda r: r.reply(200, gzip.compress(bytes(10**6)), {"Content-Encoding": "gzip"})):
        with pytest.raises(PictureError, match="limit of 100,000 bytes"):
            picture(serve(respond).url, max_download_bytes=100_000).read()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX-Never-Ends: "])
def test_a_drip_stops_at_the_time_limit(serve, start):
    def drip(request):
        request.wfile.write(start)
        while True:
            request.wfile.write(b"x")
            time.sleep(0.02)

    with pytest.raises(PictureError, match=r"limit of 0\.4 s"):
        picture(serve(drip).url, timeout=0.4).read()


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", None])
def test_the_version_follows_the_picture(serve, validator):
    def respond(request):
        headers = {validator: content.decode()} if validator else {}
        if request.headers["Range"]:
            request.reply(206, content[:1], headers | {"Content-Range": f"bytes 0-0/{len(content)}"})
        else:
            request.reply(200, content, headers)

    content, server = b"-one", serve(respond)
    first = picture(server.url).version()
    assert picture(server.url).version() == first
    content = b"-two"
    assert picture(server.url).version() != first
    assert all(headers["Range"] for _, headers in server.requests) == bool(validator)


def test_headers_and_passwords_do_not_follow_a_redirect_elsewhere(serve):
    other = serve(pixels)
    first = serve(redirect_to(other.url))
    assert picture(f"http://ann:pw@{first.host}/", headers={"X-Key": "k"}).read() == b"pixels"
    seen = [(s.requests[0][1]["X-Key"], bool(s.requests[0][1]["Authorization"])) for s in (first, other)]
    assert seen == [("k", True), (None, False)]


def test_an_untrusted_url_gets_headers_only_on_a_named_host(serve):
    other = serve(pixels)
    named = serve(redirect_to(other.url))
    options = SourceOptions(headers={"X-Key": "k"}, header_hosts=[named.host], private_hosts=[other.host])
    locator = Locator.untrusted(None, options)
    for url in (named.url, other.url, f"http://{named.host}@{other.host}/"):
        locator.picture(url).read()
    assert [headers["X-Key"] for _, headers in named.requests + other.requests] == ["k", None, None, None]


def test_tls_is_verified_and_headers_never_leave_it(serve, folder, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    plain = serve(pixels)
    secure = serve(redirect_to(plain.url), context)
    wanted = picture(secure.url, headers={"X-Key": "k"}, header_hosts=["127.0.0.1"])
    with pytest.raises(PictureError, match="CERTIFICATE_VERIFY_FAILED"):
        wanted.read()
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "ca.pem"))
    monkeypatch.setattr(connections, "_transport", connections._Transport)
    assert wanted.read() == b"pixels"
    assert [headers["X-Key"] for _, headers in secure.requests + plain.requests] == ["k", None]


def test_a_bad_header_is_refused_without_quoting_it():
    with pytest.raises(UsageError) as error:
        SourceOptions(headers={"X-Key": "hunter2\n"})
    assert "hunter2" not in str(error.value)
