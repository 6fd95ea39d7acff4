"""A folder with no room left. As a program it is `gogo` with one: python -m tests.support.full_disk FOLDER backup …"""

import os
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from unittest.mock import patch


@contextmanager
def full_disk(folder, *, after_files=0):
    """A new file there is made, and the system refuses each write to it, as it does on a full disk."""
    real_open, made = os.open, count()

    def open_on_full_disk(path, flags, *arguments, **options):
        descriptor = real_open(path, flags, *arguments, **options)
        is_written = flags & (os.O_WRONLY | os.O_RDWR)
        if is_written and Path(os.fsdecode(path)).is_relative_to(folder) and next(made) >= after_files:
            os.dup2(full := real_open("/dev/full", os.O_RDWR), descriptor)
            os.close(full)
        return descriptor

    with patch("os.open", open_on_full_disk):
        yield


if __name__ == "__main__":
    from gogo_site.cli import gogo

    with full_disk(sys.argv.pop(1), after_files=1):
        gogo()
