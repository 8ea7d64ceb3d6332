from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class cached(Generic[Value]):
    """A property that is worked out once.

    On Python 3.11, `functools.cached_property` takes one lock for all instances, and the maths may
    not import Django's.
    """

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out = work_out
        self.__doc__ = work_out.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = self._work_out(instance)
        vars(instance)[self._work_out.__name__] = value
        return value
