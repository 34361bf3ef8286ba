"""Turns connection options into TLS settings and request headers."""

import ssl
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

import certifi
from opensearchpy import Urllib3AWSV4SignerAuth

from semfeat_os.cluster.options import ConnectionOptions
from semfeat_os.errors import ClusterError, UsageError

Signer = Callable[[str, str, bytes | None], dict[str, str]]
"""Gives the headers for a request's method, URL and body."""


def tls_context(options: ConnectionOptions) -> ssl.SSLContext:
    """Trusts the private CA alone where one is given, and otherwise the system's and Mozilla's authorities."""
    try:
        context = ssl.create_default_context(cafile=options.ca_cert and Path(options.ca_cert).expanduser())
    except OSError as error:
        raise UsageError(f"--ca-cert {options.ca_cert} is not a readable PEM certificate: {error.strerror}") from None
    if not options.ca_cert:
        context.load_verify_locations(certifi.where())
    if options.insecure:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if options.client_cert:
        key = Path(options.client_key or options.client_cert).expanduser()
        try:
            # An empty passphrase keeps OpenSSL from prompting for one.
            context.load_cert_chain(Path(options.client_cert).expanduser(), key, password="")
        except OSError as error:
            raise UsageError(
                f"The client certificate {options.client_cert} cannot be loaded with the key in {key}: "
                f"{error.strerror}. Both must be PEM, and the key unencrypted."
            ) from None
    return context


def signer(options: ConnectionOptions) -> Signer | None:
    if options.aws_region:
        return _aws_signer(options.aws_region, options.aws_service)
    if options.user:
        # The security plugin reads UTF-8, and urllib3 would write Latin-1.
        token = b64encode(f"{options.user}:{options.password}".encode()).decode()
        return lambda method, url, body: {"authorization": f"Basic {token}"}
    return None


def _aws_signer(region: str, service: str) -> Signer:
    try:
        import boto3
        from botocore.exceptions import BotoCoreError
    except ImportError:
        raise UsageError("--aws-region needs boto3. Install it with: pip install 'semfeat-os[aws]'") from None
    try:
        credentials = boto3.Session(region_name=region).get_credentials()
    except BotoCoreError as error:
        raise ClusterError(f"AWS credentials cannot be loaded: {error}") from None
    if credentials is None:
        raise ClusterError("No AWS credentials were found. Set AWS_PROFILE, or run `aws configure`.")
    # botocore renews temporary credentials when the signer reads them, which it does for every request.
    sign = Urllib3AWSV4SignerAuth(credentials, region, service)

    def sign_or_explain(method: str, url: str, body: bytes | None) -> dict[str, str]:
        try:
            return sign(method, url, body)
        except Exception as error:  # Credential providers raise unrelated types, RuntimeError among them.
            raise ClusterError(f"AWS credentials cannot be renewed: {error}") from None

    return sign_or_explain
