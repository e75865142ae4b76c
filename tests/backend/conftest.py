import pytest

import spikevsa as sv


@pytest.fixture
def Simulator():
    """The simulator under test."""
    return sv.Simulator
