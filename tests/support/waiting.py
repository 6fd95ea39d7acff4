import time


def wait_for(condition, what="a condition", seconds=30):
    """The limit is only there so that a hang ends: no test measures time with it."""
    deadline = time.monotonic() + seconds
    while True:
        asked_at = time.monotonic()
        if result := condition():
            return result
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        # A costly question is asked less often, so that what is awaited gets the processor.
        time.sleep(min(0.2, 0.005 + 2 * (time.monotonic() - asked_at)))
