"""Finding the source files that a class or function can reach by its imports, without importing any."""

import ast
import hashlib
import importlib.util
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from cwtloc.research.config.settings import users_modules


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:12]


def module_hashes(names: Sequence[str], left_out: Sequence[str] = ()) -> dict[str, str]:
    """Follow imports from these dotted names, within their own packages and the modules beside those.

    Of cwtloc's `__init__` files only the wanted name is followed, and of its modules only the imports at the top:
    those inside a function are for particular methods, which name them.
    """
    hashes: dict[str, str] = {}
    tops = {top: _top_folder(top) for top in {name.partition(".")[0] for name in names}}
    waiting, seen = [(name, tops[name.partition(".")[0]]) for name in names], set[str]()
    while waiting:
        name, folder = waiting.pop()
        if folder is None or name in seen or any(f"{name}.".startswith(f"{each}.") for each in left_out):
            continue
        seen.add(name)
        module, path = _defining_file(name, folder)
        if path is None or module in hashes:
            continue
        is_own, status = module.partition(".")[0] == "cwtloc", path.stat()
        content_hash, imports = _parsed(path, module, is_own, (status.st_mtime_ns, status.st_size))
        if is_own and path.name == "__init__.py":
            imports = [each for each in imports if each.rpartition(".")[2] == name.rpartition(".")[2]]
        else:
            hashes[module] = content_hash
        # Beside an installed package lie only other people's.
        has_neighbours = not is_own and folder.name not in ("site-packages", "dist-packages")
        for each in imports:
            if (top := each.partition(".")[0]) == "cwtloc":
                waiting.append((each, _top_folder(top)))
            elif has_neighbours or top == module.partition(".")[0]:
                waiting.append((each, folder))
    return dict(sorted(hashes.items()))


def _top_folder(top: str) -> Path | None:
    """The folder that holds a top-level module or package."""
    with users_modules():
        spec = importlib.util.find_spec(top) if top.isidentifier() and top != "__main__" else None
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place).parent if place else None


def _defining_file(name: str, folder: Path) -> tuple[str, Path | None]:
    """The longest part of the name that is a module, and its file."""
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        stem = folder.joinpath(*parts[:length])
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            # A file system may ignore case, and take the class PSD for psd.py.
            if path.is_file() and (parts[length - 1].islower() or length < len(parts)):
                return ".".join(parts[:length]), path
    return name, None


@cache
def _parsed(path: Path, module: str, top_only: bool, version: tuple[int, int]) -> tuple[str, list[str]]:
    """The file's hash and the dotted names that it imports. `version` renews the cache when the file changes."""
    tree, package = ast.parse(path.read_bytes()), module if path.name == "__init__.py" else module.rpartition(".")[0]

    def names() -> Iterator[str]:
        for node in tree.body if top_only else ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{source}.{alias.name}" for alias in node.names)

    return file_hash(path), list(names())
