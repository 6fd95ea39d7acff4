"""Compile the translations with Babel, because gettext's own tools may be absent."""

import hashlib
import tempfile
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from apps.core.disks import writing_to


def compiled_translations(sources: Path, into: Path) -> Path:
    """A locale folder for Django, named after its sources so that it is built once for each version of them."""
    catalogues = sorted(sources.glob("*/LC_MESSAGES/*.po"))
    folder = into / hashlib.sha256(b"".join(path.read_bytes() for path in catalogues)).hexdigest()[:12]
    for source in catalogues:
        target = folder / source.relative_to(sources).with_suffix(".mo")
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with writing_to(into), tempfile.TemporaryDirectory(dir=target.parent) as drafts:
                with source.open("rb") as po, (draft := Path(drafts, target.name)).open("wb") as mo:
                    write_mo(mo, read_po(po))
                draft.replace(target)
    return folder
