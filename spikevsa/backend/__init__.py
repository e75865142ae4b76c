"""The compiled simulator. It knows Nengo, and nothing else in spikevsa."""

from spikevsa.backend.simulator import Simulator

__all__ = ["Simulator"]
