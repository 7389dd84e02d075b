"""The secret path that stands in for a password, since no FIND3 scanner can send one."""

import re
import secrets
from pathlib import Path

from cwtloc.errors import UserError
from cwtloc.files import atomic_path


def load_secret(folder: Path, renew: bool = False) -> str:
    """The folder's secret, made on first use."""
    path = folder / "secret"
    if renew or not path.exists():
        with atomic_path(path) as scratch:
            scratch.touch(mode=0o600)
            # Hexadecimal, because the Android app lower-cases addresses and rewrites any "http" in them.
            scratch.write_text(secrets.token_hex(12) + "\n")
    path.chmod(0o600)
    secret = path.read_bytes().strip()
    if not re.fullmatch(rb"[0-9a-f]{24,}", secret):
        raise UserError(f"{path} is damaged: make another with --new-secret.")
    return secret.decode()
