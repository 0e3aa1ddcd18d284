"""The two routes that need no token."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from mcp_sentiment.http.parameters import TheBridge

router = APIRouter()


@dataclass
class Probe:
    ok: bool
    problems: tuple[str, ...] = ()


@router.get("/healthz", openapi_extra={"security": []})
async def check_health() -> Probe:
    """Answer while the process runs."""
    return Probe(ok=True)


@router.get("/readyz", openapi_extra={"security": []}, responses={503: {"model": Probe}})
async def check_readiness(bridge: TheBridge, response: Response) -> Probe:
    """Answer 200 if readings can be served, and otherwise 503 with the problems."""
    if problems := bridge.problems():
        response.status_code = 503
    return Probe(not problems, problems)
