"""A process that works for the server, whose pages would wait for a busy thread.

It imports this module before Django is set up.
"""

import os
import signal
import threading
from multiprocessing import get_context, parent_process

import django
from django.utils.module_loading import import_string

NICENESS = 10


def call(function: str, *arguments: object) -> bool:
    """Calls the function with that dotted name in a new process, and says whether it succeeded."""
    helper = get_context("spawn").Process(target=_call_here, args=[function, *arguments])
    helper.start()
    helper.join()
    return helper.exitcode == 0


def _call_here(function: str, *arguments: object) -> None:
    # Ctrl-C is for the server, and this ends when that does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    # People's pages come first.
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    django.setup()
    import_string(function)(*arguments)


def _end_with_the_server() -> None:
    server = parent_process()
    assert server is not None
    server.join()
    os._exit(1)
