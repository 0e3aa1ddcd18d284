import pytest

from tests.faults.stage import Stage


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage
