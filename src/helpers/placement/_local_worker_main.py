"""The process behind `LocalWorker`. It reads its workloads from standard input."""

import pickle
import sys
from contextlib import redirect_stdout
from functools import partial

from helpers.placement.worker import Worker
from helpers.system.processes import die_with_starter
from helpers.transport import Credentials
from helpers.transport.interface import Limits
from helpers.transport.serving import serve, server
from helpers.workloads import load


def main() -> None:
    die_with_starter()
    sys.path[:] = pickle.load(sys.stdin.buffer)
    with redirect_stdout(sys.stderr):  # stdout is for the URL alone
        worker = Worker([load(each) for each in pickle.load(sys.stdin.buffer)])
    credentials = Credentials.read()
    start = partial(server, worker, credentials=credentials, limits=Limits())
    serve(start, [credentials.listening("tcp", "127.0.0.1:0")], for_s=None)


if __name__ == "__main__":
    main()
