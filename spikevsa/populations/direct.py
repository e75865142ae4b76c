"""Tells users of Nengo's ``activate_direct_mode`` that it does not reach our neurons.

That function skips every ensemble that is wired through its neurons, and so leaves no trace on a
bank. All that it does to one is to list its objects, so that is where it can be noticed.
"""

import traceback
import warnings
from typing import Any

import nengo
from nengo.utils.network import activate_direct_mode


class WiredThroughNeurons(nengo.Network):
    """A network that warns when ``activate_direct_mode`` passes over its neurons."""

    def _all_objects(self, object_type: type) -> list[Any]:
        if object_type is nengo.Probe and self.ensembles:  # Which it lists exactly once.
            callers = (frame.f_code for frame, _ in traceback.walk_stack(None))
            if activate_direct_mode.__code__ in callers:
                warnings.warn(
                    "activate_direct_mode leaves spikevsa's neurons spiking; call "
                    "sv.configure(model, neuron_type=nengo.Direct()) before making the modules",
                    stacklevel=1,  # One place, so that it is shown once for all banks.
                )
        return super()._all_objects(object_type)
