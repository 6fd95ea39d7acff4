"""Large downloads that show progress and resume where they were cut."""

import hashlib
import re
import sys
import time
from pathlib import Path

import httpx2
from tqdm import tqdm

ATTEMPTS = 4
SILENCE_SECONDS = 60


class DownloadError(Exception):
    """Its message is a clause naming the cause, for the caller to put in a sentence."""


def download(url: str, target: Path, *, sha256: str | None = None) -> None:
    """Fetch `url` unless `target` exists. It appears only once it is whole."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _fetch_the_rest(url, partial, label=target.name)
            break
        except httpx2.HTTPStatusError as error:
            if error.response.status_code < 500 or attempt == ATTEMPTS:
                raise DownloadError(f"the server answered {error.response.status_code} for {target.name}") from error
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            if attempt == ATTEMPTS:
                raise DownloadError(f"the connection failed while fetching {target.name}") from error
        time.sleep(0.2 * attempt)
    with partial.open("rb") as file:
        if sha256 and hashlib.file_digest(file, "sha256").hexdigest() != sha256:
            partial.unlink()
            raise DownloadError(f"{target.name} arrived damaged")
    partial.replace(target)


def without_credentials(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def _fetch_the_rest(url: str, partial: Path, *, label: str) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=SILENCE_SECONDS) as response:
        if response.status_code == httpx2.codes.REQUESTED_RANGE_NOT_SATISFIABLE and have:
            partial.unlink()
            _fetch_the_rest(url, partial, label=label)
            return
        response.raise_for_status()
        if response.status_code != httpx2.codes.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length")
        bar = tqdm(
            desc=label,
            initial=have,
            total=have + int(length) if length else None,
            unit="B",
            unit_scale=True,
            # In a log, each redraw is a line.
            mininterval=0.2 if sys.stderr.isatty() else 5,
        )
        with bar, partial.open("ab" if have else "wb") as file:
            for chunk in response.iter_raw():
                file.write(chunk)
                bar.update(len(chunk))
