from spikevsa.backend import Simulator
