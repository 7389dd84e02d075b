"""Finding, downloading and verifying the public sets' archives."""

import hashlib
import http.client
import io
import os
import re
import shutil
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from tqdm import tqdm

from cwtloc.errors import UserError
from cwtloc.files import atomic_path

TIMEOUT_S = 30


@dataclass(frozen=True)
class Archive:
    """A publisher's zip file.

    Members are verified rather than the zip, since mirrors repack it under other top folders.

    Attributes:
        members: A pattern for the end of each data file's path.
        members_sha256: What `members_digest` gives for those files.
        other_release_sha256: The hash of a whole zip that holds another readable release.
    """

    filename: str
    url: str
    members: str
    members_sha256: str
    other_release_sha256: str = ""

    def read(self, wanted: str = "") -> dict[str, io.BytesIO]:
        """The verified data files whose names start with the pattern `wanted`, in name order."""
        with zipfile.ZipFile(self._locate()) as archive:
            return {
                name: io.BytesIO(archive.read(member))
                for name, member in self._find_members(archive).items()
                if re.match(wanted, name)
            }

    def members_digest(self, path: Path) -> str:
        digest = hashlib.sha256()
        with zipfile.ZipFile(path) as archive:
            for name, member in self._find_members(archive).items():
                with archive.open(member) as content:
                    digest.update(name.encode() + hashlib.sha256(content.read()).digest())
        return digest.hexdigest()

    def _find_members(self, archive: zipfile.ZipFile) -> dict[str, str]:
        matches = (re.search(rf"(?:^|/)({self.members})$", member) for member in archive.namelist())
        return dict(sorted((match[1], match.string) for match in matches if match))

    def _is_genuine(self, path: Path) -> bool:
        if hashlib.sha256(path.read_bytes()).hexdigest() == self.other_release_sha256:
            return True
        try:
            return self.members_digest(path) == self.members_sha256
        except (zipfile.BadZipFile, zlib.error, EOFError):
            return False

    def _locate(self) -> Path:
        cached = platformdirs.user_cache_path("cwtloc") / self.filename
        folder = os.environ.get("CWTLOC_DATA")
        candidates = [Path(folder).expanduser() / self.filename, cached] if folder else [cached]
        for path in candidates:
            if path.is_file():
                if not self._is_genuine(path):
                    raise UserError(f"{path} fails its checksum: replace it with a fresh copy of {self.url}.")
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
        with atomic_path(path) as scratch, urllib.request.urlopen(self.url, timeout=TIMEOUT_S) as reply:
            with (
                scratch.open("wb") as file,
                tqdm.wrapattr(reply, "read", total=reply.length, desc=self.filename) as source,
            ):
                shutil.copyfileobj(source, file)
            if not self._is_genuine(scratch):
                raise OSError("what arrived fails its checksum")
