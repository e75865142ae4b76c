import nengo
import pytest
from nengo.exceptions import ValidationError

import spikevsa as sv


@pytest.fixture(params=["cpu", "cuda"], scope="session")
def device(request):
    try:
        sv.Simulator(nengo.Network(), device=request.param).close()
    except ValidationError as error:
        pytest.skip(str(error))
    return request.param
