"""Serves a stand-in for Ardana on this machine. Its scores are synthetic."""

import argparse
import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

import orjson
import uvloop

from backscore.core.errors import UserError
from tests.standin.behaviour import Behaviour
from tests.standin.connection import Connection
from tests.standin.scores import Replay, Scorer
from tests.standin.server import StandInServer


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.standin", description=__doc__)
    parser.add_argument("--port", type=int, required=True, help="0 takes any free port")
    parser.add_argument("--row-ms", type=float, default=0, metavar="MS", help="the time that one question takes")
    parser.add_argument("--tokens-per-second", type=float, default=0, metavar="N", help="390 is about Ardana's pace")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="recorded scores, as JSON Lines")
    parser.add_argument("--classifier", action="store_true", help="answer questions about refunds by naive Bayes")
    parser.add_argument("--api-key", metavar="KEY", help="the key that callers must send")
    parser.add_argument("--model", metavar="NAME", help="serve this name instead of the usual ones")
    parser.add_argument("--behaviour", type=orjson.loads, default={}, help=argparse.SUPPRESS)
    parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)
    return parser.parse_args()


def load_scorer(replay: Path | None, classifier: bool) -> Scorer:
    if not classifier:
        return Scorer(Replay(replay), None)
    # Importing scikit-learn takes several times as long as the rest of a start.
    from backscore.demo.classifier import Classifier

    refunds = Classifier(lambda ticket: ticket.refund)
    return Scorer(Replay(replay), lambda text: refunds.probabilities(text)["True"])


async def serve(arguments: argparse.Namespace) -> None:
    behaviour = Behaviour(arguments.row_ms, arguments.tokens_per_second).changed(arguments.behaviour)
    scorer = load_scorer(arguments.replay, arguments.classifier)
    server = StandInServer(scorer, behaviour, arguments.api_key, arguments.model)

    def accept() -> Connection:
        nonlocal server
        server = server.successor
        return Connection(server.handle)

    try:
        listener = await asyncio.get_running_loop().create_server(accept, "127.0.0.1", arguments.port, backlog=1024)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {arguments.port}: {error}. Give another --port.") from error
    print(f"A stand-in with synthetic scores is at http://127.0.0.1:{listener.sockets[0].getsockname()[1]}", flush=True)
    # A pipe from the parent would not do: the parent's forks keep it open.
    while arguments.parent in (None, os.getppid()):
        await asyncio.sleep(0.2)


if __name__ == "__main__":
    try:
        with suppress(KeyboardInterrupt):
            uvloop.run(serve(read_arguments()))
    except UserError as error:
        sys.exit(str(error))
