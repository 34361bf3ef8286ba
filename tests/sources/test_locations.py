import os
import pickle
import socket
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semfeat_os.errors import PictureError, SourceError, UsageError
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions


@pytest.fixture
def root(folder, write):
    write("root/sub/a.jpg", b"inside"), write("root-private/a.jpg", b"secret")
    (folder / "root/out").symlink_to("../root-private")
    (folder / "root/out.jpg").symlink_to("../root-private/a.jpg")
    (folder / "root/in.jpg").symlink_to("sub/a.jpg")
    return folder / "root"


@pytest.mark.parametrize("location", ["sub/a.jpg", "sub\\a.jpg", "in.jpg", "{}/sub/a.jpg", "file://{}/sub/%61.jpg"])
def test_files_under_the_root_are_read(root, location):
    locator = pickle.loads(pickle.dumps(Locator.untrusted(root)))
    assert locator.picture(location.format(root)).read() == b"inside"


@pytest.mark.parametrize("method", ["version", "read"])
@pytest.mark.parametrize(
    "location",
    [
        "../root-private/a.jpg",
        "..\\root-private\\a.jpg",
        "../root-private/absent.jpg",
        "{}-private/a.jpg",
        "out/a.jpg",
        "out.jpg",
        "..",
        "file://{}/%2e%2e/root-private/a.jpg",
    ],
)
def test_nothing_outside_the_root_is_reached(root, location, method):
    with pytest.raises(PictureError, match="outside the image root"):
        getattr(Locator.untrusted(root).picture(location.format(root)), method)()


def test_a_link_made_later_is_caught(root):
    picture = Locator.untrusted(root).picture("later.jpg")
    (root / "later.jpg").symlink_to("../root-private/a.jpg")
    with pytest.raises(PictureError, match="outside the image root"):
        picture.read()


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["", "file:", "{}/", "file://{}/"]),
    st.lists(st.sampled_from(["..", "../root-private", "sub", "out", "a.jpg", "", "x.tar", "%00", "\0", "\ud800"])),
    st.sampled_from("/\\"),
)
def test_no_spelling_escapes_or_crashes(root, start, parts, separator):
    picture = Locator.untrusted(root).picture(start.format(root) + separator.join([*parts, "a.jpg"]))
    picture.location.encode()
    with suppress(PictureError):
        assert picture.read() == b"inside"


def test_other_refusals(root):
    os.mkfifo(root / "pipe.jpg")
    for locator, location, cause in [
        (Locator.untrusted(root), "pipe.jpg", "not a file"),
        (Locator.untrusted(None), str(root / "sub/a.jpg"), "--image-root"),
        (Locator.trusted(root), "s3://user:hunter2@bucket/a.jpg", "s3: locations cannot be read"),
    ]:
        picture = locator.picture(location)
        assert "hunter2" not in picture.location
        with pytest.raises(PictureError, match=cause):
            picture.read()
    with pytest.raises(SourceError, match="not a folder"):
        Locator.untrusted(root / "missing")
    with pytest.raises(UsageError, match="Name the hosts"):
        Locator.untrusted(root, SourceOptions(headers={"X-Key": "k"}))


def allowing(*hosts):
    return Locator.untrusted(None, SourceOptions(private_hosts=hosts, retries=0))


@pytest.fixture
def network(monkeypatch):
    """Records connections and lets through only those to `open_ports` on loopback. Names come from `names` alone."""
    connect, resolve = socket.create_connection, socket.getaddrinfo

    class Network:
        def __init__(self):
            self.attempts, self.open_ports, self.names = [], [], {}

        def connect(self, address, *arguments, **keywords):
            self.attempts.append(address[0])
            if address[0] != "127.0.0.1" or address[1] not in self.open_ports:
                raise ConnectionRefusedError("stopped by the test")
            return connect(address, *arguments, **keywords)

        def resolve(self, host, port, *_, **__):
            hosts = self.names[host].pop(0) if host in self.names else [host]
            return [a for h in hosts for a in resolve(h, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)]

    network = Network()
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "create_connection", network.connect)
    monkeypatch.setattr(socket, "getaddrinfo", network.resolve)
    return network


@pytest.mark.parametrize(
    "host",
    [
        *("169.254.169.254", "2852039166", "0xa9fea9fe", "169.254.43518", "100.100.100.200", "inner.test"),
        *("[fe80::1]", "[::ffff:169.254.169.254]", "[64:ff9b::a9fe:a9fe]", "[2002:a9fe:a9fe::]", "[fd00:ec2::254]"),
    ],
)
def test_metadata_addresses_are_refused_before_connecting(network, host):
    network.names["inner.test"] = [["127.0.0.1", "169.254.169.254"]]
    with pytest.raises(PictureError, match="link-local or cloud metadata"):
        Locator.untrusted(None).picture(f"http://{host}/a.jpg").read()
    assert network.attempts == []


@pytest.mark.parametrize(
    ("target", "cause"), [("http://169.254.169.254/", "link-local"), ("file:///a.jpg", "not valid")]
)
def test_redirects_are_checked_too(network, serve, target, cause):
    server = serve(lambda request: request.reply(302, headers={"Location": target}))
    network.open_ports.append(server.server_port)
    with pytest.raises(PictureError, match=cause):
        allowing(server.host).picture(server.url).version()
    assert network.attempts == ["127.0.0.1"]


def test_the_address_that_was_checked_is_the_one_connected_to(network, serve):
    server = serve(lambda request: request.reply(200, b"pixels"))
    network.open_ports.append(server.server_port)
    network.names["shifty.test"] = [["::1", "127.0.0.1"], ["169.254.169.254"]]
    assert allowing("shifty.test").picture(f"http://shifty.test:{server.server_port}/").read() == b"pixels"
    assert network.attempts == ["::1", "127.0.0.1"]


def test_a_proxy_is_used_but_not_for_metadata(network, serve, monkeypatch):
    proxy = serve(lambda request: request.reply(200, request.path.encode()))
    network.open_ports.append(proxy.server_port)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert allowing("photos.test").picture("http://photos.test/a.jpg").read() == b"http://photos.test/a.jpg"
    with pytest.raises(PictureError, match="link-local"):
        Locator.untrusted(None).picture("http://169.254.169.254/").read()
    assert len(proxy.requests) == 1


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.1.2.3", "192.168.0.9", "100.64.0.1", "0.0.0.0", "::1", "fd12::1", "::ffff:10.1.2.3"]
)
def test_an_index_reaches_no_private_address_unasked(network, address):
    network.names["inner.test"] = [[address]]
    with pytest.raises(PictureError, match=r"private or loopback address.*--allow-host inner\.test"):
        allowing("other.test", "inner.test:8080").picture("http://inner.test/a.jpg").read()
    assert network.attempts == []


def test_a_public_address_needs_no_name(network):
    network.names["public.test"] = [["1.2.3.4"]]
    with pytest.raises(PictureError, match="stopped by the test"):
        allowing().picture("http://public.test/a.jpg").read()
    assert network.attempts == ["1.2.3.4"]


def test_neither_an_open_connection_nor_a_redirect_leads_to_an_unnamed_host(serve):
    inner = serve(lambda request: request.reply(200, b"pixels"))
    named = serve(lambda request: request.reply(302, headers={"Location": inner.url}))
    for locator in (Locator.trusted(), allowing(inner.host), allowing("127.0.0.1")):
        assert locator.picture(inner.url).read() == b"pixels"
    for url in (inner.url, named.url):
        for method in ("version", "read"):
            with pytest.raises(PictureError, match="--allow-host"):
                getattr(allowing(named.host).picture(url), method)()
    assert (len(inner.requests), len(named.requests)) == (3, 2)


def test_a_private_proxy_serves_only_public_and_named_hosts(network, serve, monkeypatch):
    proxy = serve(lambda request: request.reply(200, b"pixels"))
    network.open_ports.append(proxy.server_port)
    network.names |= {"public.test": [["1.2.3.4"]], "inner.test": [["10.1.2.3"]]}
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert allowing().picture("http://public.test/").read() == b"pixels"
    for host in ("inner.test", "unknown.test"):
        with pytest.raises(PictureError, match=f"--allow-host {host}"):
            allowing().picture(f"http://{host}/").read()
    assert len(proxy.requests) == 1
