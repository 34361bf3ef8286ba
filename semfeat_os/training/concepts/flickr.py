"""Group pools through Flickr's REST API."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote_plus, urlencode

import orjson

from semfeat_os.errors import PictureError, SourceError, UsageError
from semfeat_os.records import Json
from semfeat_os.retries import Backoff, Pace, Passing, retried
from semfeat_os.sources.downloads import download
from semfeat_os.sources.ids import is_url
from semfeat_os.sources.locations import UrlPicture
from semfeat_os.sources.options import SourceOptions
from semfeat_os.training.concepts.groups import Group, Photo

ENDPOINT = "https://api.flickr.com/services/rest/"
_PER_PAGE = 500
_UNAVAILABLE = (105, 106)
_RETRIES = 4
_PATIENT = SourceOptions(timeout=600, retries=8)


@dataclass(frozen=True, slots=True)
class PoolPicture(UrlPicture):
    def read(self) -> bytes:
        data = UrlPicture.read(self)
        # The size that we ask for is always a JPEG. A withdrawn photo's address may lead to a PNG or GIF notice.
        if not data.startswith(b"\xff\xd8"):
            raise PictureError("the photo has been withdrawn")
        return data


class Flickr:
    """Calls are `interval` seconds apart: Flickr allows a key 3,600 an hour."""

    def __init__(self, key: str, endpoint: str = ENDPOINT, interval: float = 1.0) -> None:
        if not key.strip():
            raise UsageError("Flickr needs your own API key. Put it in the environment variable FLICKR_API_KEY.")
        self._key = key.strip()
        self._endpoint = endpoint
        self._interval = interval
        self._pace = Pace(1 / interval if interval else None)

    def group(self, reference: str, limit: int) -> Group:
        """The newest `limit` photos of a group, which is given by its id or address, with an optional `NAME=`."""
        name, _, place = ("", "", reference) if is_url(reference) or "=" not in reference else reference.partition("=")
        try:
            id_ = self._call(place, "flickr.urls.lookupGroup", url=place)["group"]["id"] if is_url(place) else place
            photos: dict[str, Photo] = {}
            # New photos push the others on while we turn the pages, so some come twice.
            for photo in self._pool(id_):
                photos[photo.id] = photo
                if len(photos) == limit:
                    break
        except (KeyError, TypeError, ValueError):
            raise SourceError(f"Flickr's answer about {place} is not in its documented form.") from None
        return Group(name or id_, list(photos.values()), frozenset(photos), unnamed=not name)

    def _pool(self, id_: str) -> Iterator[Photo]:
        for page in itertools.count(1):
            asked = {"group_id": id_, "extras": "tags,url_m", "per_page": _PER_PAGE, "page": page}
            answer = self._call(id_, "flickr.groups.pools.getPhotos", **asked)["photos"]
            for each in answer["photo"]:
                if is_url(url := str(each.get("url_m", ""))):
                    tags = str(each.get("tags", "")).split()
                    yield Photo(f"flickr:{each['id']}", each["owner"], tags, PoolPicture(url, SourceOptions()))
            if page >= int(answer["pages"]) or not answer["photo"]:
                return

    def _call(self, about: str, method: str, **arguments: object) -> Json:
        query = urlencode({"method": method, "api_key": self._key, "format": "json", "nojsoncallback": 1, **arguments})
        try:
            return retried(partial(self._attempt, query), Backoff(first=self._interval, retries=_RETRIES))
        except (Passing, PictureError) as error:
            raise self._error(about, str(error)) from None

    def _attempt(self, query: str) -> Json:
        time.sleep(self._pace.delay(1))
        # It waits out 429 and 5xx answers, and logs no address, which would hold the key.
        answer = orjson.loads(download(f"{self._endpoint}?{query}", _PATIENT))
        if answer["stat"] == "ok":
            return answer
        kind = Passing if int(answer["code"]) in _UNAVAILABLE else PictureError
        raise kind(f"{answer['message']} (code {answer['code']})")

    def _error(self, about: str, cause: str) -> SourceError:
        cause = cause.replace(self._key, "KEY").replace(quote_plus(self._key), "KEY")
        return SourceError(f"Flickr did not give the group {about}: {cause}.")
