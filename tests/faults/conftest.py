import pytest

from tests.faults.stage import Stage


@pytest.fixture
def stage():
    stage = Stage()
    yield stage
    for program in stage.programs:
        program.kill()
        print(program.output)
