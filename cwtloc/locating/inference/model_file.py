"""The model file: one ONNX graph, and JSON metadata that explains it. See docs/model-file.md."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from cwtloc.errors import UserError
from cwtloc.locating.inference.metadata import Metadata
from cwtloc.runtime import Session, open_session
from cwtloc.survey.places import Places

FORMAT_VERSION = 2
METADATA_KEY = "cwtloc"
INPUT = "rssi"
MAX_MODEL_BYTES = 2**30
# The file holds its own SHA-256, computed while this stood in its place.
CHECKSUM_KEY = "cwtloc_sha256"
BLANK_CHECKSUM = "0" * 64


def seal(content: bytes) -> bytes:
    """Fill in the checksum of a serialised model."""
    entry = _checksum_entry(BLANK_CHECKSUM)
    return content.replace(entry, _checksum_entry(hashlib.sha256(content).hexdigest()))


def _checksum_entry(checksum: str) -> bytes:
    return f"{CHECKSUM_KEY}\x12\x40{checksum}".encode()  # protobuf: field 2, 64 bytes long


@dataclass(frozen=True, eq=False)
class ModelFile:
    content: bytes
    session: Session
    metadata: Metadata
    places: Places


def check_destination(path: Path) -> None:
    """Refuse a path that a model cannot be written to, or that holds something else."""
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".onnx"):
        raise UserError(f"{path} exists and is not a model: give the model a name that ends in .onnx.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write in {folder}: give the model a path in a folder that you can write to.")


def open_model(path: Path, threads: int = 1) -> ModelFile:
    if not path.is_file():
        raise UserError(f"There is no model file {path}: check its name, or make it with `cwtloc fit`.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise UserError(f"{path} is past the limit of 1 GiB for a model: check that it is the right file.")
    return read_model(path.read_bytes(), str(path), threads)


def read_model(content: bytes, source: str, threads: int = 1) -> ModelFile:
    """From bytes, so that the graph cannot name other files to read."""
    damaged = UserError(f"{source} is damaged or is not a cwtloc model: copy it again, or make it with `cwtloc fit`.")
    try:
        session = open_session(content, threads)
        entries = session.get_modelmeta().custom_metadata_map
        metadata = json.loads(entries[METADATA_KEY])
        newer = metadata["format_version"] > FORMAT_VERSION
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise damaged from error
    if newer:
        raise UserError(
            f"{source} has model format {metadata['format_version']}, and this cwtloc reads up to "
            f"{FORMAT_VERSION}: upgrade cwtloc."
        )
    checksum = entries.get(CHECKSUM_KEY, "")
    blank = content.replace(_checksum_entry(checksum), _checksum_entry(BLANK_CHECKSUM))
    if hashlib.sha256(blank).hexdigest() != checksum:
        raise damaged
    try:
        return ModelFile(content, session, Metadata(**metadata), Places.from_json(metadata))
    except ValidationError as error:
        raise damaged from error
