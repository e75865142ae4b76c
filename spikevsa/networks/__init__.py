"""Spiking modules. Each has ports that carry signals, and an exact twin in its `exact` method."""

from spikevsa.networks.adapter import alias, spa_vocabulary
from spikevsa.networks.binding import Bind, Similarity, Unbind
from spikevsa.networks.bundle import Bundle
from spikevsa.networks.cleanup import Cleanup
from spikevsa.networks.memory import Memory
from spikevsa.networks.power import Power

__all__ = [
    "Bind",
    "Bundle",
    "Cleanup",
    "Memory",
    "Power",
    "Similarity",
    "Unbind",
    "alias",
    "spa_vocabulary",
]
