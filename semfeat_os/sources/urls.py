"""Takes the credentials out of a URL, and says whether what is left still tells its picture from others."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

_CREDENTIAL = re.compile(
    r"(x-amz-|x-goog-|x-oss-(?!process)|oauth_).*|.*(password|credential|api[-_]?key|(access|auth|api|sec\w*)[-_]?token)"
    r"|authorization|access_?key|awsaccesskeyid|ossaccesskeyid|googleaccessid|client_?secret"
)
_EITHER = re.compile(r".*(signature|token|secret)|sig|hmac|jwt|auth|auth_key")
"""Some sites sign with these, and others name the picture with them."""
_ONCE_KEPT = re.compile(
    r"(?P<credential>pwd?|passwd|passphrase|passcode|.*sess(ion)?[-_]?(id|key)"
    r"|.*(secret|private|access|app|client|subscription|licen[cs]e|auth)[-_]?key)"
    r"|key|pass|sid|session|code|ticket|sign|__token__|hdn[te][sa]|resourcekey|rlkey"
)
"""Both kinds again, which the first release left in ids."""
# Not secret, but renewed with each signature, which would give the same picture a new id.
_SIGNING = re.compile(r"expires|policy|key-pair-id|keyname|s[eprtv]|s[ir]p|spr|srt|ss|si|sk(oid|tid|[tesv])")
_SCHEMES = (
    *({"signature", signer} for signer in ("awsaccesskeyid", "ossaccesskeyid", "googleaccessid", "key-pair-id")),
    {"signature", "keyname"},
    {"sig", "sv"},
)
_SIGNED_PATH = re.compile(r"/v0/b/[^/]+/o/.|/storage/v1/object/sign/.")
"""Firebase's and Supabase's, whose `token` only signs."""
_PICTURE_FILE = re.compile(r".\.(jpe?g|png|webp|avif|hei[cf]|tiff?|gif|bmp)$", re.IGNORECASE)
_LONG = 24
"""A shorter `code=…` is an article's number, without which the stored URL would lead nowhere."""
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class CleanUrl:
    location: str
    """Without its user and password, its fragment, and the parameters that may sign or authorise it."""
    doubtful: str = ""
    """What was taken out and may be the name of the picture. It is never stored or shown."""
    renamed: bool = False
    """Whether the first release gave the URL another id."""


def clean_url(url: str, nested: bool = False) -> CleanUrl:
    address, _, query = re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url).partition("#")[0].partition("?")
    address, renamed = _SESSION_IN_PATH.subn("", address)
    parts = [(unquote(part.partition("=")[0]).lower(), part) for part in query.split("&")] if query else []
    names = {name for name, _ in parts}
    signed = _is_signed(address, names)
    hidden = any(_is_hidden(name, part) for name, part in parts)
    kept, doubtful = [], []
    for name, part in parts:
        key, _, value = part.partition("=")
        if _is_hidden(name, part) or (hidden and _SIGNING.fullmatch(name)):
            once_kept = _ONCE_KEPT.fullmatch(name)
            renamed += bool(once_kept)
            if (once_kept or not signed) and not _is_credential(name, part):
                doubtful.append(part)
        elif not nested and "://" in (inner := unquote(value)) and _has_secrets(inner):
            kept.append(f"{key}={quote(clean_url(inner, nested=True).location, safe='')}")
            doubtful.append(part)
            renamed += 1
        else:
            kept.append(part)
    return CleanUrl(f"{address}?{'&'.join(kept)}" if kept else address, "&".join(doubtful), bool(renamed))


def _has_secrets(url: str) -> bool:
    return clean_url(url, nested=True).location != url.partition("#")[0].removesuffix("?")


def _is_signed(address: str, names: set[str]) -> bool:
    """Whether the URL follows a scheme in which the path names the picture."""
    expiring_file = "expires" in names and _PICTURE_FILE.search(address)
    return bool(expiring_file or _SIGNED_PATH.search(address)) or any(scheme <= names for scheme in _SCHEMES)


def _is_credential(name: str, part: str) -> bool:
    once_kept = _ONCE_KEPT.fullmatch(name)
    return bool(_CREDENTIAL.fullmatch(name) or part.startswith("key=AIza") or (once_kept and once_kept["credential"]))


def _is_hidden(name: str, part: str) -> bool:
    if _is_credential(name, part) or _EITHER.fullmatch(name):
        return True
    if name in ("code", "sid") and len(part) < _LONG:
        return False
    # `key=photos/cat.jpg` is an object's name.
    return bool(_ONCE_KEPT.fullmatch(name)) and not _PICTURE_FILE.search(unquote(part))
