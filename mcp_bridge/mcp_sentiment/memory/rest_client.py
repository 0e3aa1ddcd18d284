"""The REST client of mcp-memory-service."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx2
from pydantic import SecretStr

from mcp_sentiment.core.addresses import may_use_proxy
from sentiment_streams.errors import Refused, Unavailable
from sentiment_streams.records import parse

T = TypeVar("T")

_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 10
_LONGEST_REASON = 300


@dataclass
class StoredMemory:
    content: str
    content_hash: str
    tags: list[str]
    memory_type: str | None
    metadata: dict[str, Any]
    created_at: float | None
    """Unix seconds."""


@dataclass
class MemoryPage:
    memories: list[StoredMemory]
    total: int
    has_more: bool
    page: int

    @property
    def expected_count(self) -> int:
        """How many memories this page should hold. The service skips rows that it cannot read."""
        if self.has_more:
            return _PAGE_SIZE
        return max(0, self.total - (self.page - 1) * _PAGE_SIZE)


@dataclass
class StoreOutcome:
    success: bool
    message: str
    content_hash: str | None = None


class MemoryService:
    def __init__(self, url: str, api_key: SecretStr | None) -> None:
        headers = (
            {"Authorization": f"Bearer {api_key.get_secret_value().strip()}"} if api_key else {}
        )
        self._http = httpx2.AsyncClient(
            base_url=url, headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=may_use_proxy(url)
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def store(self, memory: Mapping[str, Any]) -> StoreOutcome:
        outcome = await self._request(StoreOutcome, "POST", json=memory)
        # The service answers 200 to a store that it refuses.
        if not outcome.success:
            raise Refused(f"The memory was not stored: {outcome.message[:_LONGEST_REASON]}")
        return outcome

    async def page(self, number: int, tag: str | None) -> MemoryPage:
        """One page of memories, newest first. Numbers start at 1."""
        query = {"page": number, "page_size": _PAGE_SIZE} | ({"tag": tag} if tag else {})
        page = await self._request(MemoryPage, "GET", params=query)
        # When its database fails, the service answers 200 with no memories, or a total of zero.
        contradicts_itself = bool(page.memories) != bool(page.expected_count)
        if contradicts_itself or (not page.total and await self._is_broken()):
            raise Unavailable("The memory service cannot read its database. Its log says why.")
        return page

    async def _is_broken(self) -> bool:
        health = await self._request(dict[str, Any], "GET", "/api/health/detailed")
        return bool(health.get("storage", {}).get("status") == "error")

    async def _request(
        self, shape: type[T], method: str, path: str = "/api/memories", **arguments: Any
    ) -> T:
        try:
            response = await self._http.request(method, path, **arguments)
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"The memory service did not answer ({type(error).__name__}). Check `memory_url`."
            ) from None
        if response.status_code in (401, 403):
            raise Unavailable("The memory service refused our key. Check `memory_api_key`.")
        if response.status_code == 409:
            raise Refused("The memory was not stored: the same content was deleted earlier.")
        if response.is_server_error:
            raise Unavailable(
                f"The memory service failed (HTTP {response.status_code}). Its log says why."
            )
        try:
            return parse(shape, response.raise_for_status().json())
        except (httpx2.HTTPStatusError, ValueError):
            raise Unavailable(
                f"The memory service gave an unexpected answer (HTTP {response.status_code}). "
                f"`memory_url` must be the root of a `memory server --http`."
            ) from None
