"""One expression gives its exact value, a Nengo module, and a comparison of the two."""

from spikevsa.circuits.circuit import Circuit
from spikevsa.circuits.expression import Expression, Input, Number, Symbol
from spikevsa.circuits.monitor import Monitor
from spikevsa.circuits.parser import parse
from spikevsa.circuits.report import Comparison

__all__ = ["Circuit", "Comparison", "Expression", "Input", "Monitor", "Number", "Symbol", "parse"]
