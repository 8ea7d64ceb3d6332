"""A process that works for the demo's server. It imports this module before Django is set up."""

import os
import signal
import threading
from multiprocessing import get_context, parent_process

import django
from django.utils.module_loading import import_string

NICENESS = 10


def call(function: str, argument: str) -> bool:
    """Calls the function with that dotted name in a new process, and says whether it succeeded."""
    helper = get_context("spawn").Process(target=_call_here, args=[function, argument])
    helper.start()
    helper.join()
    return helper.exitcode == 0


def _call_here(function: str, argument: str) -> None:
    # Ctrl-C is for the server, and this ends when that does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    # Somebody may be using the orders already.
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    django.setup()
    import_string(function)(argument)


def _end_with_the_server() -> None:
    server = parent_process()
    assert server is not None
    server.join()
    os._exit(1)
