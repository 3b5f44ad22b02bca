import signal

import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings
from support import MODELS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
plt.switch_backend("Agg")
# A background job starts with Ctrl-C ignored, and the tests that send it would then run for hours.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(params=MODELS)
def make(request):
    """Builds each kind of model in turn: small, quick and seeded unless told otherwise."""
    return MODELS[request.param]
