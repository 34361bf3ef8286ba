import json
import logging
import os
import pickle
import sys
import traceback
from datetime import UTC, datetime, timedelta

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from semfeat_os.cluster.connection import Cluster, ConnectionOptions, RequestRefused, path
from semfeat_os.errors import ClusterError, UsageError
from tests.faults import Certificates, FaultProxy, Reply

SECRET = "hunter2"


@pytest.fixture
def certificates(tmp_path):
    return Certificates(tmp_path)


def version(url, **options):
    return Cluster.connect(ConnectionOptions(url, **options)).request("GET", "/", patient=True)["version"]


def test_tls_is_verified_by_default(cluster, certificates):
    with FaultProxy(cluster.url, tls=certificates) as proxy:
        with pytest.raises(ClusterError, match=r"not trusted.*--ca-cert"):
            version(proxy.url)
        assert proxy.requests == []
        assert version(proxy.url, ca_cert=certificates.ca_cert) == version(proxy.url, insecure=True)


def test_a_certificate_for_another_host_is_refused(cluster, tmp_path):
    certificates = Certificates(tmp_path, host="search.example.org")
    with FaultProxy(cluster.url, tls=certificates) as proxy, pytest.raises(ClusterError, match="mismatch"):
        version(proxy.url, ca_cert=certificates.ca_cert)


def test_the_wrong_scheme_is_named(cluster, certificates):
    with pytest.raises(ClusterError, match="use http://"):
        version(cluster.url.replace("http:", "https:"))
    with FaultProxy(cluster.url, tls=certificates) as proxy, pytest.raises(ClusterError, match="with https://"):
        Cluster(ConnectionOptions(proxy.url.replace("https:", "http:"))).exists("photos")


def test_client_certificates(cluster, certificates):
    identity = {"client_cert": certificates.client_cert, "client_key": certificates.client_key}
    with FaultProxy(cluster.url, tls=certificates, require_client_cert=True) as proxy:
        with pytest.raises(ClusterError, match="--client-cert"):
            Cluster(ConnectionOptions(proxy.url, ca_cert=certificates.ca_cert)).exists("photos")
        assert version(proxy.url, ca_cert=certificates.ca_cert, **identity)
        assert version(proxy.url, insecure=True, **identity)


@pytest.mark.parametrize("option", ["ca_cert", "client_cert"])
def test_unusable_certificate_files_are_named(tmp_path, option):
    (tmp_path / "garbage.pem").write_text("garbage")
    for name in ("garbage.pem", "missing.pem"):
        with pytest.raises(UsageError, match=name):
            Cluster(ConnectionOptions("https://127.0.0.1", **{option: tmp_path / name}))


def test_basic_auth_from_options_and_from_the_url(cluster, certificates):
    trust = {"ca_cert": certificates.ca_cert}
    with FaultProxy(cluster.url, tls=certificates, basic_auth=("ana", "p@ss/ф:1")) as proxy:
        assert version(proxy.url, user="ana", password="p@ss/ф:1", **trust)
        options = ConnectionOptions(proxy.url.replace("//", "//ana:p%40ss%2F%D1%84:1@"), **trust)
        assert options.url == proxy.url
        assert Cluster(pickle.loads(pickle.dumps(options))).request("GET", "/")["version"]


def test_a_wrong_password_is_explained_and_never_shown(cluster, caplog):
    caplog.set_level(logging.DEBUG)
    with FaultProxy(cluster.url, basic_auth=("ana", "right")) as proxy:
        client = Cluster(ConnectionOptions(proxy.url.replace("//", f"//ana:{SECRET}@")))
        with pytest.raises(RequestRefused, match=r"401.*SEMFEAT_PASSWORD") as caught:
            client.request("GET", "/", patient=True)
    shown = "".join([*traceback.format_exception(caught.value), repr(client), repr(client.options), caplog.text])
    assert SECRET not in shown
    assert proxy.requests[0].headers["authorization"].split()[1] not in shown


@pytest.mark.parametrize(
    "url",
    ["", "ana:{}@host:9200", "ftp://ana:{}@host", "http://ana:{}/x@host", "http://ana:1/{}@host", "http://host?k={}"],
)
def test_a_malformed_url_is_refused_and_never_shown(url):
    with pytest.raises(UsageError, match="must look like") as caught:
        ConnectionOptions(url.format(SECRET))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "ana"}, "no password"),
        ({"user": "ana", "password": SECRET, "aws_region": "eu-west-1"}, "not both"),
        ({"client_key": "key.pem"}, "needs --client-cert"),
        ({"timeout": 0}, "above zero"),
    ],
)
def test_contradictory_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        ConnectionOptions("https://127.0.0.1", **options)


@pytest.fixture
def aws_config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") and name != "AWS_EC2_METADATA_DISABLED"]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    return tmp_path / "AWS_CONFIG_FILE"


def signature_holds(request, credentials):
    """Signs what arrived on the wire, as the server would."""
    authorization = request.headers["authorization"]
    names = authorization.partition("SignedHeaders=")[2].partition(",")[0].split(";")
    url = f"http://{request.headers['host']}{request.path}"
    arrived = AWSRequest(request.method, url, {name: request.headers[name] for name in names}, request.body)
    arrived.context["timestamp"] = request.headers["x-amz-date"]
    auth = SigV4Auth(credentials, "es", "eu-west-1")
    return authorization.endswith(
        auth.signature(auth.string_to_sign(arrived, auth.canonical_request(arrived)), arrived)
    )


def test_aws_requests_are_signed_with_credentials_that_renew(cluster, aws_config, tmp_path):
    issued = tmp_path / "issued.json"
    aws_config.write_text(f"[default]\ncredential_process = cat {issued}\n")

    def issue(key):
        expiry = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
        fields = {"AccessKeyId": key, "SecretAccessKey": f"{key}-secret", "SessionToken": "t", "Expiration": expiry}
        issued.write_text(json.dumps({"Version": 1, **fields}))
        return Credentials(key, f"{key}-secret", "t")

    with FaultProxy(cluster.url, intercept=lambda request: Reply.json(200, {})) as proxy:
        first = issue("FIRST")
        client = Cluster(ConnectionOptions(proxy.url, aws_region="eu-west-1"))
        client.request("PUT", path("photos", "_doc", "a b/é"), {"n": 1}, {"routing": "a b,*~", "refresh": True})
        second = issue("SECOND")
        client.request("GET", "/")
        issued.unlink()
        with pytest.raises(ClusterError, match="cannot be renewed"):
            client.request("GET", "/", patient=True)
    assert [signature_holds(request, first) for request in proxy.requests] == [True, False]
    assert [signature_holds(request, second) for request in proxy.requests] == [False, True]


def test_an_aws_refusal_does_not_repeat_the_session_token(cluster):
    message = f"The signature does not match.\n\nThe Canonical String should have been\nx-amz-security-token:{SECRET}"
    proxy = FaultProxy(cluster.url, intercept=lambda request: Reply.json(403, {"message": message}))
    with proxy, pytest.raises(RequestRefused, match="signature does not match") as caught:
        version(proxy.url)
    assert SECRET not in str(caught.value) + caught.value.reason


def test_aws_without_credentials_or_without_boto3(aws_config, monkeypatch):
    options = ConnectionOptions("https://127.0.0.1", aws_region="eu-west-1")
    with pytest.raises(ClusterError, match="No AWS credentials"):
        Cluster(options)
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(UsageError, match=r"semfeat-os\[aws\]"):
        Cluster(options)
