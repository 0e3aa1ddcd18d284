import asyncio
import os
import uuid
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.service import call, read_resource, start_service


@contextmanager
def without_own_settings():
    """Shared services start before each test's own isolation from the developer's settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SENTIMENT_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="module", autouse=True)
def private_environment():
    with without_own_settings():
        yield


@pytest.fixture(scope="session")
def embedded_service():
    with ExitStack() as stack:
        with without_own_settings():
            service = stack.enter_context(start_service())
        yield service
    assert "Traceback" not in service.program.output
    assert " failed with " not in service.program.output


@pytest.fixture(scope="module")
def shared(embedded_service):
    """One service for the whole run. Tests keep apart by using sessions of their own."""

    async def remove_patterns():
        async with embedded_service.mcp() as client:
            for pattern in (await read_resource(client, "sentiment://config"))["patterns"]:
                await call(client, "remove_extractor", name=pattern["name"])

    yield embedded_service
    for path in ("/v1/sessions/main", "/v1/feedback"):
        embedded_service.http.delete(path).raise_for_status()
    asyncio.run(remove_patterns())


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
