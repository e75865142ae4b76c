"""Lets code that is written for vectors take circuit expressions too."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any


class Symbolic(ABC):
    """Stands for a vector that is not known yet."""

    __array_ufunc__ = None  # Makes numpy leave ``array + expression`` to the expression.

    @abstractmethod
    def apply(self, operation: str, owner: Any, *args: Any, **options: Any) -> Any:
        """The expression for a method of an algebra or a vocabulary, with these arguments."""


def symbolic(method: Callable[..., Any]) -> Callable[..., Any]:
    """Hand a method's call over to the first `Symbolic` among its arguments, or in their lists."""

    @wraps(method)
    def dispatch(owner: Any, *args: Any, **options: Any) -> Any:
        for argument in (*args, *options.values()):
            for item in argument if isinstance(argument, list | tuple) else [argument]:
                if isinstance(item, Symbolic):
                    return item.apply(method.__name__, owner, *args, **options)
        return method(owner, *args, **options)

    return dispatch
