"""The far side of `Child`: it calls each function that it is sent, and sends back the outcome."""

import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

import cloudpickle

from breakeven.harness.child import CallError, status_of
from helpers.errors import InputError
from helpers.system import processes


def _serve(channel: Connection) -> None:
    processes.die_with_starter()
    with suppress(EOFError, KeyboardInterrupt):
        sys.path[:] = channel.recv()
        while request := channel.recv_bytes():
            try:
                reply = cloudpickle.dumps(("ok", cloudpickle.loads(request)()))
            except Exception as error:
                if status_of(error) != "not_installed":
                    traceback.print_exc()
                plain = isinstance(error, InputError | CallError)
                detail = str(error) if plain else f"{type(error).__name__}: {error}"
                reply = cloudpickle.dumps((status_of(error), detail))
            channel.send_bytes(reply)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
