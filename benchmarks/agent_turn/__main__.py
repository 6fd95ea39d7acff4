"""Measure the CPU of one agent turn in GoGo and in four frameworks."""

import argparse
import json
import os
import platform
import random
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import asdict
from itertools import count
from pathlib import Path

from tqdm import tqdm

from benchmarks.agent_turn.peers import PEERS, peer_python
from benchmarks.agent_turn.report import LONG_HISTORY, SHAPES, SHORT_HISTORY, TARGETS, TITLES, Samples, Series, report
from benchmarks.agent_turn.scenario import API_KEY, MODEL, Case
from benchmarks.installation import throwaway_installation
from gogo_site.environment import cache_folder, load_env_file

CHECKOUT = Path(__file__).resolve().parents[2]
# No proxy, key or tracing setting of the developer's may reach a contestant, so nothing leaves loopback.
INHERITED = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "XDG_", "GOGO_", "DJANGO_")
NO_TELEMETRY = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "OTEL_SDK_DISABLED": "true"}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agent_turn", description=__doc__)
    parser.add_argument("--repeats", type=int, default=30, help="measured turns for each figure (%(default)s)")
    parser.add_argument("--warm-up", type=int, default=5, help="turns before those (%(default)s)")
    parser.add_argument("--gap-ms", type=float, default=0, help="the server's pause after each chunk (%(default)s)")
    peers = cache_folder() / "benchmark-peers"
    parser.add_argument("--peers", type=Path, default=peers, help="folder of the peers' environments (%(default)s)")
    options = parser.parse_args()
    if options.repeats < 2 or options.warm_up < 0 or options.gap_ms < 0:
        parser.error("--repeats must be at least 2, and --warm-up and --gap-ms at least 0")
    return options


def start(python: str | Path, module: str, *arguments: str) -> subprocess.Popen[str]:
    """The process ends by itself when its input is closed."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
    return subprocess.Popen(
        [python, "-m", f"benchmarks.agent_turn.{module}", *arguments],
        cwd=CHECKOUT,
        env=inherited | NO_TELEMETRY,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def read_line(process: subprocess.Popen[str], title: str) -> str:
    assert process.stdout
    return process.stdout.readline().strip() or sys.exit(f"{title} failed: its error is above.")


def take_samples(workers: dict[str, subprocess.Popen[str]], *, warm_up: int, repeats: int) -> Samples:
    """One turn at a time, in a new order each round, so that a busy moment on the machine falls on all alike."""
    everything = [Series(name, calls_per_reply) for name in workers for calls_per_reply in SHAPES]
    everything += [Series(name, 1, size) for name in TARGETS for size in (SHORT_HISTORY, LONG_HISTORY)]
    samples: Samples = {series: [] for series in everything}
    numbers, order = count(), random.Random(0)
    for _round in tqdm(range(warm_up + repeats), unit="round", leave=False, disable=None):
        for series in order.sample(everything, len(everything)):
            worker = workers[series.contestant]
            case = Case(next(numbers), series.calls_per_reply, series.earlier_exchanges)
            print(json.dumps(asdict(case)), file=worker.stdin, flush=True)
            samples[series].append(json.loads(read_line(worker, TITLES[series.contestant])))
    return {series: taken[warm_up:] for series, taken in samples.items()}


def main() -> None:
    # The storage servers would outlive a process that ended without unwinding.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    load_env_file()
    options = read_options()
    pythons = {name: peer_python(name, options.peers.resolve()) for name in PEERS}
    with ExitStack() as stack:
        server = stack.enter_context(start(sys.executable, "server", str(options.gap_ms)))
        base_url = f"http://127.0.0.1:{read_line(server, 'The server')}/v1"
        stack.enter_context(
            throwaway_installation(GOGO_LLM_BASE_URL=base_url, GOGO_LLM_MODEL=MODEL, GOGO_LLM_API_KEY=API_KEY)
        )
        workers = {
            name: stack.enter_context(start(pythons.get(name, sys.executable), "worker", name, base_url))
            for name in TITLES
        }
        samples = take_samples(workers, warm_up=options.warm_up, repeats=options.repeats)
    machine = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"CPU per turn over {options.repeats} turns, with {options.gap_ms:g} ms between chunks. {machine}.\n")
    print(report(samples))


if __name__ == "__main__":
    main()
