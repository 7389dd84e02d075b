"""Episodes on disk. Making them takes as long as training on them, and every variant can use the same."""

import shutil
import uuid
import zlib
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from cwtloc.pretraining.episodes import make_episode
from cwtloc.pretraining.sites import load_site
from cwtloc.runtime import Arrays

EPISODES_PER_PART = 25


def episode_parts(episodes: Mapping[str, int], folder: Path, workers: int) -> dict[str, list[Arrays]]:
    """At least this many episodes of each site, mapped into memory. Those not yet in `folder` are made."""
    paths = {
        site: [folder / f"{site}-{number:03}" for number in range(-(-count // EPISODES_PER_PART))]
        for site, count in episodes.items()
    }
    missing = [path for own in paths.values() for path in own if not path.exists()]
    if workers > 1 and len(missing) > 1:
        with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            list(tqdm(pool.map(_make_part, missing), "Episodes", len(missing), leave=False, disable=None))
    else:
        list(tqdm(map(_make_part, missing), "Episodes", len(missing), leave=False, disable=None))
    return {
        site: [{file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in path.iterdir()} for path in own]
        for site, own in paths.items()
    }


def _make_part(path: Path) -> None:
    """A part's name is its seed, so it is the same whoever makes it."""
    if path.exists():
        return
    rng, site = np.random.default_rng(zlib.crc32(path.name.encode())), load_site(path.name.rpartition("-")[0])
    with threadpool_limits(1):
        episodes = [make_episode(site, rng) for _ in range(EPISODES_PER_PART)]
    scratch = path.with_name(f".{uuid.uuid4().hex}")
    scratch.mkdir(parents=True)
    try:
        for name in episodes[0]:
            np.save(scratch / name, np.concatenate([episode[name] for episode in episodes]))
        if not path.exists():
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
