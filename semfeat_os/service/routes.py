"""The endpoints. Each calls one method of the library, and none writes."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Form, Query, UploadFile
from starlette.responses import Response

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.api.describing import Describer
from semfeat_os.api.index import PictureIndex
from semfeat_os.errors import SemfeatError
from semfeat_os.search.filters import OUR_FIELDS, exact_field, our_field
from semfeat_os.service.gate import MAX_UPLOAD, failure
from semfeat_os.service.parameters import Asked, Posted, only_a_form
from semfeat_os.settings import cores
from semfeat_os.store.index import StoredIndex

InUrl = Annotated[Asked, Query()]
InForm = Annotated[Posted, Form(media_type="multipart/form-data")]


class Endpoints:
    def __init__(self, photos: PictureIndex, facets: Sequence[str]) -> None:
        self._photos = photos
        self._facets = facets
        self._describer: tuple[IndexSettings, Describer] | None = None
        # A decoded picture can take hundreds of megabytes, and more of them than cores finish no sooner.
        self._decoding = threading.Semaphore(cores())

    def router(self) -> APIRouter:
        router = APIRouter()
        router.get("/search")(self.search)
        router.post("/search", dependencies=[Depends(only_a_form)])(self.search_by_picture)
        router.get("/query")(self.query)
        router.post("/query", dependencies=[Depends(only_a_form)])(self.query_by_picture)
        router.get("/suggest")(self.suggest)
        router.post("/describe")(self.describe)
        router.get("/status")(self.status)
        router.get("/health")(self.health)
        return router

    def search(self, asked: InUrl) -> Response:
        """`hits`, each with why it matched; their `total`; `more`, whether a further page has hits; and `facets`."""
        results = self._photos.search(asked.query())
        hidden = () if asked.thumbnails else ("thumbnail",)
        hits = [{name: value for name, value in vars(hit).items() if name not in hidden} for hit in results]
        return _json(vars(results) | {"hits": hits})

    def search_by_picture(self, asked: InForm) -> Response:
        """The same search as a form, which may hold example pictures."""
        with self._decoding if asked.image else nullcontext():
            return self.search(asked)

    def query(self, asked: InUrl) -> Response:
        """The body for OpenSearch's `_search`, for a client to send itself."""
        return _json(self._photos.query_body(asked.query()))

    def query_by_picture(self, asked: InForm) -> Response:
        """The same body from a form, which may hold example pictures."""
        with self._decoding if asked.image else nullcontext():
            return self.query(asked)

    def describe(self, image: UploadFile) -> Response:
        """A picture's labels, concepts and gist. Nothing is stored."""
        with self._decoding:
            settings = self._photos.stored().settings
            if not self._describer or self._describer[0] != settings:
                self._describer = settings, Describer.from_index(self._photos)
            return _json(self._describer[1].describe(image.file.read()))

    def suggest(
        self, q: Annotated[str, Query(max_length=2000)], k: Annotated[int, Query(ge=1, le=100)] = 10
    ) -> Response:
        """The concepts that complete `q`, the most common first."""
        return _json(self._photos.suggest(q, k))

    def status(self) -> Response:
        """The index's model and counts, and what the page needs to know."""
        status = {name: value for name, value in asdict(self._photos.status()).items() if name != "url"}
        return _json(status | {"facets": page_facets(self._photos.stored(), self._facets), "max_upload": MAX_UPLOAD})

    def health(self) -> Response:
        """Whether the index can be searched. It needs no token, and so gives no details."""
        try:
            self._photos.cluster.search(self._photos.stored().name, {"size": 0, "track_total_hits": False})
        except SemfeatError:
            return failure(503, "The index cannot be searched. /status says why.")
        return _json({"status": "ok"})


def _json(value: Any) -> Response:
    # FastAPI's own encoder walks every value in Python, which would cost more than the search.
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def page_facets(stored: StoredIndex, chosen: Sequence[str]) -> dict[str, str]:
    """Each one's name in a query, by its title: ours, and then the `chosen` fields, or else `tags`."""
    ours = {name: name if our_field(stored, name) else f"semfeat.{name}" for name in OUR_FIELDS}
    theirs = [name for name in chosen or _tags(stored) if name not in ours.values()]
    return ours | {f"your {name}" if name in ours else name: name for name in theirs}


def _tags(stored: StoredIndex) -> list[str]:
    if "type" not in (stored.field("tags") or {}):
        return []
    mapping = stored.field(exact_field(stored, "tags")) or {}
    return ["tags"] if mapping["type"] == "keyword" and mapping.get("doc_values", True) else []
