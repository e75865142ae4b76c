"""Vector Symbolic Architectures in spiking Nengo neurons, checked against an exact twin."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikevsa import capacity, measures
    from spikevsa.algebras import Algebra, algebra
    from spikevsa.backend import Simulator
    from spikevsa.networks import Bind, Bundle, Cleanup, Similarity, Unbind
    from spikevsa.vocabulary import Vocabulary

# Names load on first use, so the exact layer never imports Nengo and `--help` is quick.
_HOMES = {
    "algebras": ["Algebra", "algebra"],
    "backend": ["Simulator"],
    "capacity": ["capacity"],
    "measures": ["measures"],
    "networks": ["Bind", "Bundle", "Cleanup", "Similarity", "Unbind"],
    "vocabulary": ["Vocabulary"],
}
__all__ = [
    "Algebra", "Bind", "Bundle", "Cleanup", "Similarity", "Simulator", "Unbind", "Vocabulary",
    "algebra", "capacity", "measures",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            module = import_module(f"spikevsa.{home}")
            return module if name == home else getattr(module, name)
    raise AttributeError(f"module 'spikevsa' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
