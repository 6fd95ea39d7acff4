"""Large downloads that show progress and resume where they were cut."""

import hashlib
import re
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import NoReturn

import httpx2
from tqdm import tqdm

# In a row, with nothing gained: a poor connection that keeps delivering is never given up.
ATTEMPTS = 4
SILENCE_SECONDS = 60

# Takes the bytes of a file that are here, and its whole size if that is known.
Show = Callable[[int, int | None], None]


class DownloadError(Exception):
    """Its message is a clause naming the cause, for the caller to put in a sentence."""


def progress_bar(label: str, *, total: int | None = None) -> "tqdm[NoReturn]":
    """Counts bytes, and appears only if the wait is long enough to notice."""
    seconds = 0.2 if sys.stderr.isatty() else 5  # In a log, each redraw is a line.
    return tqdm(desc=label, total=total, unit="B", unit_scale=True, delay=1, mininterval=seconds)


def download(url: str, target: Path, *, sha256: str | None = None, bar: "tqdm[NoReturn] | None" = None) -> None:
    """Fetch `url` unless `target` exists. It appears only once it is whole. Several downloads may share a `bar`."""
    if target.exists():
        if bar is not None:
            bar.update(target.stat().st_size)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    with progress_bar(target.name) if bar is None else nullcontext(bar) as shown:
        before = shown.n

        def show(have: int, size: int | None) -> None:
            if bar is None:
                shown.total = size
            shown.update(before + have - shown.n)

        _keep_fetching(url, partial, show, name=target.name)
    with partial.open("rb") as file:
        if sha256 and hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            partial.unlink()
            raise DownloadError(f"{target.name} arrived damaged")
    partial.replace(target)


def without_credentials(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def _keep_fetching(url: str, partial: Path, show: Show, *, name: str) -> None:
    failures, furthest = 0, _size(partial)
    with _client() as client:
        while True:
            try:
                return _fetch_the_rest(client, url, partial, show)
            except httpx2.HTTPStatusError as error:
                failures += 1
                if error.response.status_code < 500 or failures >= ATTEMPTS:
                    raise DownloadError(f"the server answered {error.response.status_code} for {name}") from error
            except (httpx2.RequestError, httpx2.InvalidURL) as error:
                failures = 0 if _size(partial) > furthest else failures + 1
                furthest = max(furthest, _size(partial))
                if failures >= ATTEMPTS:
                    raise DownloadError(f"the connection failed while fetching {name}") from error
            time.sleep(0.2 * failures)


def _client() -> httpx2.Client:
    try:
        return httpx2.Client(follow_redirects=True, timeout=SILENCE_SECONDS)
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        raise DownloadError("ALL_PROXY, HTTPS_PROXY or HTTP_PROXY names a proxy that is not http://") from error


def _fetch_the_rest(client: httpx2.Client, url: str, partial: Path, show: Show) -> None:
    have = _size(partial)
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with client.stream("GET", url, headers=headers) as response:
        if response.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE and have:
            partial.unlink()
            _fetch_the_rest(client, url, partial, show)
            return
        response.raise_for_status()
        if response.status_code != httpx2.codes.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length")
        size = have + int(length) if length else None
        with partial.open("ab" if have else "wb") as file:
            for chunk in response.iter_bytes():
                have += file.write(chunk)
                show(have, size)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
