"""Many apps at once over HTTP, each with a key: python -m tests.benchmarks.crowd [--clients N] [--seconds N]"""

import argparse
import asyncio
import statistics
import sys
import time
from collections import Counter, defaultdict
from itertools import count

from mcp import Client

from tests.support import apps
from tests.support.computer import temporary_computer

MAKE_KEYS = """
from identity import command_line, keys
for number in range({}):
    print(keys.add(keys.IdentifiedBy.APP_KEY, f"app {{number + 200}}", actor=command_line.actor("keys"))[1])
"""
PAUSE_SECONDS = 0.25
"""Between one app's calls, which keeps it under the rate limit."""


def call_number(step, app):
    match step % 4:
        case 0:
            return "log_work", {"kind": "change", "summary": f"App {app} has done step {step} of the move"}
        case 1:
            return "start_here", {}
        case _:
            return "search", {"query": f"step {step - step % 4} move"}


async def work(number, url, key, until, times, errors):
    mode = (apps.HANDSHAKE, apps.STATELESS)[number % 2]
    async with Client(apps.over_http(url, key), mode=mode) as client:
        for step in count():
            if time.monotonic() > until:
                return
            (tool, arguments), began = call_number(step, number), time.perf_counter()
            result = await client.call_tool(tool, {"project": "Atlas", **arguments})
            reply = apps.Reply.of(result.model_dump(by_alias=True))
            times[tool].append(1000 * (time.perf_counter() - began))
            errors.update([reply.code] * reply.is_error)
            await asyncio.sleep(PAUSE_SECONDS)


async def crowd(url, keys, seconds):
    times, errors, until = defaultdict(list), Counter(), time.monotonic() + seconds
    working = (work(number, url, key, until, times, errors) for number, key in enumerate(keys))
    errors.update(repr(fault) for fault in await asyncio.gather(*working, return_exceptions=True) if fault)
    return times, errors


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=60)
    flags = parser.parse_args()
    with temporary_computer() as computer:
        served = computer.serve()
        served.app("claude-code").create_project("Atlas")
        keys = computer.run("shell", "-v", "0", "-c", MAKE_KEYS.format(flags.clients)).stdout.split()
        times, errors = asyncio.run(crowd(f"{served.address}/mcp", keys, flags.seconds))
        ((saved,),) = computer.sql("SELECT count(*) FROM memory_record")
    print(f"| {len(keys)} clients | Calls | Median | 95th percentile | Longest |\n|---|---|---|---|---|")
    for tool, each in times.items():
        figures = statistics.median(each), statistics.quantiles(each, n=20, method="inclusive")[-1], max(each)
        print(f"| `{tool}` | {len(each):,} |", *(f"{figure:.0f} ms |" for figure in figures))
    print(f"Records saved: {saved:,}. Errors: {dict(errors) or 'none'}.")
    sys.exit(bool(errors) or saved != len(times["log_work"]))


if __name__ == "__main__":
    main()
