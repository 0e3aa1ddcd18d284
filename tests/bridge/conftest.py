import os
import uuid

import pytest

from tests.support.service import start_service


@pytest.fixture(scope="module", autouse=True)
def private_environment():
    """The services that a module shares start before each test's own isolation."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SENTIMENT_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="module")
def shared(private_environment):
    """An embedded service for a whole module. Its tests keep apart by their sessions."""
    with start_service() as service:
        yield service
    assert "Traceback" not in service.program.output
    assert " failed with " not in service.program.output


@pytest.fixture(scope="module")
def operations(shared):
    """Each route's description, by its method and path."""
    paths = shared.http.get("/openapi.json").json()["paths"]
    return {
        (method.upper(), path): operation
        for path, by_method in paths.items()
        for method, operation in by_method.items()
    }


@pytest.fixture
def session():
    return f"session-{uuid.uuid4().hex[:8]}"
