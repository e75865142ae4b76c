"""Vector Symbolic Architectures in spiking Nengo neurons, checked against an exact twin."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, so the exact layer never
# imports Nengo and `--help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
