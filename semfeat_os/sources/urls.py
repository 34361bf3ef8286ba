"""Pictures behind http(s) URLs."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from semfeat_os.sources.options import SourceOptions

_SECRET = re.compile(
    r"(x-amz-|x-goog-|x-oss-(?!process)|oauth_).*|.*(signature|token|secret|password|credential|api[-_]?key)"
    r"|sig|hmac|jwt|auth|auth_key|authorization|access_?key|awsaccesskeyid|ossaccesskeyid|googleaccessid"
)
# Not secret, but renewed with each signature, which would give the same picture a new id.
_SIGNING = re.compile(r"expires|policy|key-pair-id|keyname|s[eprtv]|s[ir]p|spr|srt|ss|si|sk(oid|tid|[tesv])")


def is_url(location: str) -> bool:
    return location[:8].lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    """The URL without its user and password, its fragment, and the parameters that sign or authorise it."""
    address, _, query = re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url).partition("#")[0].partition("?")
    if not query:
        return address
    parameters = [(unquote(part.partition("=")[0]).lower(), part) for part in query.split("&")]
    # `key` often names the object, so only Google's API keys count.
    kept = [(name, part) for name, part in parameters if not (_SECRET.fullmatch(name) or part.startswith("key=AIza"))]
    if len(kept) < len(parameters):
        kept = [(name, part) for name, part in kept if not _SIGNING.fullmatch(name)]
    return f"{address}?{'&'.join(part for _, part in kept)}" if kept else address


@dataclass(frozen=True, slots=True)
class UrlPicture:
    url: str = field(repr=False)
    options: SourceOptions = field(repr=False)

    @property
    def location(self) -> str:
        return without_secrets(self.url)

    def version(self) -> str:
        from semfeat_os.sources.downloads import remote_version

        return remote_version(self.url, self.options)

    def read(self) -> bytes:
        from semfeat_os.sources.downloads import download

        return download(self.url, self.options)
