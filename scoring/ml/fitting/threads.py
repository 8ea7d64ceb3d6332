"""Training takes one thread, and leaves the others to the people who are working."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are narrow, so BLAS's threads would mostly spin while waiting for each other."""
    with threadpool_limits(limits=1):
        yield
