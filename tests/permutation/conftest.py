import pytest


@pytest.fixture(params=["cpu", "numpy", "jax"])
def backend(request):
    return request.param
