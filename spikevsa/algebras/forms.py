"""How an algebra describes its operations to neurons. Nothing here needs Nengo."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from spikevsa.algebras.maps import Chain, scaling


@dataclass(frozen=True)
class Product:
    """``output(left(a) * right(b))`` on signals: a bilinear operation as real products.

    For atoms, each channel of ``left`` and ``right`` has a variance of about 1. ``bipolar`` says
    that atoms give only +-1. ``exposed`` lists the channels in which ordinary structured vectors,
    such as all-positive ones, put most of their length.
    """

    left: Chain
    right: Chain
    output: Chain
    bipolar: bool = False
    exposed: tuple[int, ...] = ()

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.output(self.left(a) * self.right(b))

    def with_key(self, key: np.ndarray) -> Chain:
        """The linear map that is left when the right operand is this constant signal."""
        factors = self.right(key)
        return Chain(self.left, scaling(len(factors), factors), self.output)


class Saturation(Enum):
    """What an algebra does to the sum of a bundle."""

    NONE = auto()
    LENGTH = auto()
