"""Spiking modules. Each has ports that carry signals, and an exact twin in its `exact` method."""

from spikevsa.networks.binding import Bind, Similarity, Unbind
from spikevsa.networks.bundle import Bundle
from spikevsa.networks.cleanup import Cleanup

__all__ = ["Bind", "Bundle", "Cleanup", "Similarity", "Unbind"]
