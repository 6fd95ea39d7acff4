"""One contestant's process. For each case on its input it takes the turn, checks it, and prints what it cost."""

import asyncio
import json
import sys
import time
from importlib import import_module

from benchmarks.agent_turn.scenario import CALLED, Case, Contestant, tools_run


async def measure(contestant: Contestant, case: Case) -> dict[str, float]:
    tools_run.clear()
    contestant.deltas.clear()
    await contestant.prepare(case)
    servers_before = contestant.servers_seconds()
    before = time.process_time()
    await contestant.take_turn(case)
    used = time.process_time() - before
    servers_used = contestant.servers_seconds() - servers_before
    if sorted(tools_run) != sorted(CALLED):
        raise RuntimeError(f"The tools that ran were {tools_run}.")
    if (text := await contestant.text_received()) != "".join(case.chunks):
        raise RuntimeError(f"The answer was {text!r}.")
    return {"ms": used * 1000, "servers_ms": servers_used * 1000}


async def serve(name: str, base_url: str) -> None:
    # Whatever a framework prints must not be taken for a result.
    results, sys.stdout = sys.stdout, sys.stderr
    contestant: Contestant = import_module(f"benchmarks.agent_turn.contestants.{name}").Entry(base_url)
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await measure(contestant, Case(**json.loads(line)))), file=results, flush=True)
    finally:
        await contestant.close()


if __name__ == "__main__":
    if sys.argv[1].startswith("gogo"):
        import_module("django").setup()
    asyncio.run(serve(*sys.argv[1:]))
