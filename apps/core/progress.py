import sys


def report(text: str) -> None:
    """Progress goes to standard error, which leaves a command's output fit for a pipe."""
    print(text, file=sys.stderr, flush=True)
