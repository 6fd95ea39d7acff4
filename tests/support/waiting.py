import time


def wait_for(condition, what="a condition", seconds=30):
    """The limit is only there so that a hang ends: no test measures time with it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.01)
    return result
