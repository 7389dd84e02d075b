"""Finding, downloading and verifying the public sets' archives."""

import hashlib
import http.client
import io
import os
import re
import shutil
import sys
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from tqdm import tqdm

from cwtloc import __version__
from cwtloc.errors import UserError
from cwtloc.files import atomic_path
from cwtloc.text import tell

TIMEOUT_S = 30
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class Archive:
    """A publisher's zip file.

    Members are verified rather than the zip, since mirrors repack it under other top folders.

    Attributes:
        members: A pattern for the end of each data file's path.
        members_sha256: What `members_digest` gives for those files. Empty where copies differ in lines that
            are not read: the loader then checks what it parsed.
        other_release_sha256: The hash of a whole zip that holds another readable release.
        smaller_than: Members of this many bytes or more are left out.
        large_size: The size to tell of before a long download.
    """

    filename: str
    url: str
    members: str
    members_sha256: str
    other_release_sha256: str = ""
    smaller_than: int = sys.maxsize
    large_size: str = ""

    def read(self, wanted: str = "") -> dict[str, io.BytesIO]:
        """The verified data files whose names start with the pattern `wanted`, in name order."""
        return dict(self.each(wanted))

    def each(self, wanted: str = "") -> Iterator[tuple[str, io.BytesIO]]:
        """What `read` gives, with one file in memory at a time."""
        with zipfile.ZipFile(self._locate()) as archive:
            for name, member in self._find_members(archive).items():
                if re.match(wanted, name):
                    try:
                        content = archive.read(member)
                    except _DAMAGE as error:
                        raise self.damaged() from error
                    yield name, io.BytesIO(content)

    def damaged(self, path: Path | None = None) -> UserError:
        return UserError(f"{path or self._locate()} fails its checksum: replace it with a fresh copy of {self.url}.")

    def members_digest(self, path: Path) -> str:
        digest = hashlib.sha256()
        with zipfile.ZipFile(path) as archive:
            for name, member in self._find_members(archive).items():
                with archive.open(member) as content:
                    digest.update(name.encode() + hashlib.sha256(content.read()).digest())
        return digest.hexdigest()

    def _find_members(self, archive: zipfile.ZipFile) -> dict[str, str]:
        small = (member.filename for member in archive.infolist() if member.file_size < self.smaller_than)
        matches = (re.search(rf"(?:^|/)({self.members})$", member) for member in small)
        return dict(sorted((match[1], match.string) for match in matches if match))

    def _is_genuine(self, path: Path) -> bool:
        if self.other_release_sha256:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == self.other_release_sha256:
                    return True
        try:
            if self.members_sha256:
                return self.members_digest(path) == self.members_sha256
            with zipfile.ZipFile(path) as archive:
                return bool(self._find_members(archive))
        except _DAMAGE:
            return False

    def _locate(self) -> Path:
        cached = platformdirs.user_cache_path("cwtloc") / self.filename
        folder = os.environ.get("CWTLOC_DATA")
        candidates = [Path(folder).expanduser() / self.filename, cached] if folder else [cached]
        for path in candidates:
            if path.is_file():
                if not self._is_genuine(path):
                    raise self.damaged(path)
                return path
        try:
            self._download(cached)
        except (OSError, http.client.HTTPException) as error:
            raise UserError(
                f"Could not download {self.url} ({error}): fetch it yourself and save it as "
                f"{candidates[0]}, or set CWTLOC_DATA to a folder that holds {self.filename}."
            ) from error
        return cached

    def _download(self, path: Path) -> None:
        if self.large_size:
            tell(f"Downloading {self.large_size} from {self.url} to {path}; Ctrl-C stops it.")
        # Zenodo refuses some libraries' own User-Agent.
        request = urllib.request.Request(self.url, headers={"User-Agent": f"cwtloc/{__version__}"})
        with atomic_path(path) as scratch, urllib.request.urlopen(request, timeout=TIMEOUT_S) as reply:
            with (
                scratch.open("wb") as file,
                tqdm.wrapattr(reply, "read", total=reply.length, desc=self.filename, disable=None) as source,
            ):
                shutil.copyfileobj(source, file)
            if not self._is_genuine(scratch):
                raise OSError("what arrived fails its checksum")
