"""Python's garbage collector, tuned for a heap that is mostly modules."""

import gc


def collect_rarely() -> None:
    """By default it walks the whole heap again and again while Django loads, and then under every busy socket."""
    gc.set_threshold(20_000, 20, 20)
