"""`flowstate`, with all that its relay passes on also written to $RECORDING: what a nosy operator would see."""

import os
import sys
from pathlib import Path

from flowstate_site import cli
from relay.transport import streams

forward = streams.forward


async def record(data, writer):
    with Path(os.environ["RECORDING"]).open("ab") as file:
        file.write(data)
    await forward(data, writer)


if __name__ == "__main__":
    streams.forward = record
    sys.exit(cli.main())
