"""Turns a path or URL into a picture, within what its origin may be trusted with."""

# ruff: noqa: PTH112, PTH118, PTH208

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from semfeat_os.errors import PictureError, SourceError, UsageError
from semfeat_os.records import Picture
from semfeat_os.sources.archives import MemberPicture, split_member
from semfeat_os.sources.companions import ALONE, Companions, Siblings, is_picture_name
from semfeat_os.sources.files import FilePicture, location_path
from semfeat_os.sources.ids import is_url, without_secrets
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.urls import clean_url
from semfeat_os.sources.zips import ZIP_SUFFIX, ZipPicture

_FILE_URL = re.compile(r"file:(?://(?:localhost)?)?(?:/(?=[a-z]:)|(?=/(?!/)))", re.IGNORECASE)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+):(?=//)|(data):", re.IGNORECASE)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MAX_LOCATION = 32_768
_REMEMBERED_FOLDERS = 4096


@dataclass(frozen=True, slots=True)
class RefusedPicture:
    """A location that will not be read. It fails where any other unreadable picture would."""

    location: str
    cause: str

    def version(self) -> str:
        raise PictureError(self.cause)

    def read(self) -> bytes:
        raise PictureError(self.cause)


@dataclass(frozen=True, slots=True)
class Locator:
    base: str | None
    confined: bool
    options: SourceOptions
    _resolved: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    _siblings: dict[str, Siblings] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def trusted(cls, base: str | Path = ".", options: SourceOptions | None = None) -> "Locator":
        """For what the user typed or listed: any file, with relative paths starting at `base`."""
        return cls(os.path.realpath(base), False, options or SourceOptions())

    @classmethod
    def untrusted(cls, root: str | Path | None, options: SourceOptions | None = None) -> "Locator":
        """For what an index holds: only files under `root`, and private addresses and headers only for named hosts."""
        options = options or SourceOptions()
        if options.headers and not options.header_hosts:
            raise UsageError(
                "Name the hosts that may see the headers: anyone who writes to the index chooses its URLs."
            )
        if root is not None and not os.path.isdir(root):
            raise SourceError(f"The image root {root} is not a folder. Check the path, and that it is mounted.")
        return cls(None if root is None else os.path.realpath(root), True, options)

    def picture(self, location: str) -> Picture:
        """Never raises: a refusal comes from the picture's `version` and `read`."""
        if len(location) > _MAX_LOCATION or _UNSTORABLE.search(location):
            shown = without_secrets(_UNSTORABLE.sub("?", location))[:200]
            return RefusedPicture(shown, "the location is too long, or has characters that no path or URL has")
        if is_url(location):
            return UrlPicture(location, self.options, trusted=not self.confined)
        if prefix := _FILE_URL.match(location):
            path = unquote(location[prefix.end() :], errors="surrogateescape")
        elif scheme := _SCHEME.match(location):
            cause = f"{scheme[1] or scheme[2]}: locations cannot be read; give a path or an http(s) URL"
            return RefusedPicture(without_secrets(location), cause)
        else:
            path = location
        if "\0" in path:
            return RefusedPicture(location, "the location has a character that no path has")
        if self.base is None:
            return RefusedPicture(location, "files are read only from a folder that you name; pass --image-root")
        file = FilePicture(
            self._absolute(self.base, path), self.options.max_bytes, self.base if self.confined else None
        )
        if member := split_member(file.path):
            kind = ZipPicture if member[0].lower().endswith(ZIP_SUFFIX) else MemberPicture
            return kind(replace(file, path=member[0]), member[1])
        return file if self.confined else self.file(file.path)

    def file(self, path: str) -> FilePicture:
        """A trusted file by its absolute path, with the files beside it that belong to it."""
        return FilePicture(path, self.options.max_bytes, None, self._companions(*os.path.split(path)))

    def below(self, picture: Picture) -> str:
        """Its path from the base or, if it is elsewhere, its name."""
        if is_url(picture.location):
            name = unquote(picture.location.partition("?")[0].rpartition("/")[2])
            return name if is_picture_name(name) else ""
        if not isinstance(picture, FilePicture | MemberPicture | ZipPicture):
            return ""
        path, base = location_path(picture.location), os.path.join(self.base or "", "")
        return (path[len(base) :] if path.startswith(base) else os.path.split(path)[1]).replace(os.sep, "/")

    def _companions(self, folder: str, name: str) -> Companions:
        if (siblings := self._siblings.get(folder)) is None:
            if len(self._siblings) >= _REMEMBERED_FOLDERS:
                self._siblings.clear()
            try:
                siblings = self._siblings[folder] = Siblings(os.listdir(folder))
            except OSError:
                return ALONE
        return siblings.of(name)

    def _absolute(self, base: str, path: str) -> str:
        """Resolves the folder, so that every way to it gives one id, and keeps the file's own name."""
        if "\\" in path and not os.path.lexists(os.path.join(base, path)):
            path = path.replace("\\", "/")
        folder, name = os.path.split(path)
        if (prefix := self._resolved.get(folder)) is None:
            if len(self._resolved) >= _REMEMBERED_FOLDERS:
                self._resolved.clear()
            prefix = self._resolved[folder] = os.path.join(os.path.realpath(os.path.join(base, folder)), "")
        return prefix + name


@dataclass(frozen=True, slots=True)
class UrlPicture:
    url: str = field(repr=False)
    options: SourceOptions = field(repr=False)
    trusted: bool = True

    @property
    def location(self) -> str:
        return without_secrets(self.url)

    @property
    def doubtful(self) -> str:
        return clean_url(self.url).doubtful

    def version(self) -> str:
        from semfeat_os.sources.downloads import remote_version

        return remote_version(self.url, self.options, self.trusted)

    def read(self) -> bytes:
        from semfeat_os.sources.downloads import download

        return download(self.url, self.options, self.trusted)
