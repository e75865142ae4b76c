"""Vector Symbolic Architectures in spiking Nengo neurons, checked against an exact twin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikevsa.algebras import ALGEBRAS, Algebra, Chain, Product, Saturation, UnsupportedError, algebra, construct
    from spikevsa.backend import Simulator
    from spikevsa import capacity
    from spikevsa import measures
    from spikevsa.networks import Bind, Bundle, Cleanup, Memory, Similarity, Unbind, alias, spa_vocabulary
    from spikevsa.vocabulary import Vocabulary

# Names load on first use, so the exact layer never imports Nengo and `--help` is quick.
_HOMES = {"algebras": ["ALGEBRAS", "Algebra", "Chain", "Product", "Saturation", "UnsupportedError", "algebra", "construct"], "backend": ["Simulator"], "capacity": ["capacity"], "measures": ["measures"], "networks": ["Bind", "Bundle", "Cleanup", "Memory", "Similarity", "Unbind", "alias", "spa_vocabulary"], "vocabulary": ["Vocabulary"]}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            module = import_module(f"spikevsa.{home}")
            return module if name == home else getattr(module, name)
    raise AttributeError(f"module 'spikevsa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
