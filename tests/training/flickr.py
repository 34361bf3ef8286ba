"""A stand-in for Flickr on loopback, after the documentation of `flickr.groups.pools.getPhotos`,
`flickr.urls.lookupGroup` and the JSON response format."""

import io
import json
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

KEY = "0123secret4567"
GROUP = "34427469792@N01"
PAGE_URL = "https://flickr.invalid/groups/cats/"


class Pool:
    def __init__(self, photos, page=500):
        self.photos = photos
        """Each as (owner, tags, picture). The picture is bytes, "gone", "notice" or None for no such size."""
        self.page = page
        self.troubles = []
        """The next answers: an HTTP status, an error as (code, message), or bytes."""
        self.calls = []

    def answer(self, asked, host):
        self.calls.append(asked)
        if asked.get("api_key") != KEY:
            return failure(100, "Invalid API Key (Key not found)")
        if asked["method"] == "flickr.urls.lookupGroup" and asked["url"] == PAGE_URL:
            return {"group": {"id": GROUP, "groupname": {"_content": "Cats"}}, "stat": "ok"}
        if asked["method"] != "flickr.groups.pools.getPhotos" or asked["group_id"] != GROUP:
            return failure(1, "Group not found")
        size, page = min(int(asked.get("per_page", 100)), self.page), int(asked.get("page", 1))
        listed = []
        # Later pages start one early, as they do when a photo has been added meanwhile.
        for number in range(max((page - 1) * size - 1, 0), min(page * size, len(self.photos))):
            owner, tags, picture = self.photos[number]
            extras = {"tags": tags} | ({"url_m": f"http://{host}/{number}.jpg"} if picture else {})
            wanted = {name: value for name, value in extras.items() if name in asked.get("extras", "").split(",")}
            listed.append({"id": str(number), "owner": owner, "title": "", "ispublic": 1, **wanted})
        pages, total = str(-(-len(self.photos) // size)), str(len(self.photos))
        return {
            "photos": {"page": page, "pages": pages, "perpage": size, "total": total, "photo": listed},
            "stat": "ok",
        }

    def respond(self, request):
        address = urlsplit(request.path)
        if address.path == "/services/rest/":
            request.reply(*self._rest(dict(parse_qsl(address.query)), request.headers["Host"]))
        elif address.path == "/photo_unavailable.png":
            Image.new("RGB", (500, 374), "white").save(notice := io.BytesIO(), "PNG")
            request.reply(200, notice.getvalue())
        elif (picture := self.photos[int(address.path[1:-4])][2]) == "notice":
            request.reply(302, b"", {"Location": "/photo_unavailable.png"})
        else:
            request.reply(*((410,) if picture == "gone" else (200, picture)))

    def _rest(self, asked, host):
        trouble = self.troubles.pop(0) if self.troubles else None
        if isinstance(trouble, int):
            return trouble, b"", {"Retry-After": "0"}
        if isinstance(trouble, bytes):
            return 200, trouble
        body = json.dumps(failure(*trouble) if trouble else self.answer(asked, host))
        plain = (asked.get("format"), asked.get("nojsoncallback")) == ("json", "1")
        return 200, (body if plain else f"jsonFlickrApi({body})").encode()


def failure(code, message):
    return {"stat": "fail", "code": code, "message": message}
