"""The two routes that need no token."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from mcp_sentiment.core.proof import CHALLENGE_HEADER, PROOF_HEADER, proof_for
from mcp_sentiment.http.parameters import TheBridge

router = APIRouter()


@dataclass
class Probe:
    ok: bool
    problems: tuple[str, ...] = ()


@router.get("/healthz", openapi_extra={"security": []})
async def check_health(bridge: TheBridge, request: Request, response: Response) -> Probe:
    """Answer while the process runs."""
    challenge = request.headers.get(CHALLENGE_HEADER)
    if challenge and (proof := proof_for(challenge, request.app.state.token, bridge.settings.port)):
        response.headers[PROOF_HEADER] = proof
    return Probe(ok=True)


@router.get("/readyz", openapi_extra={"security": []}, responses={503: {"model": Probe}})
async def check_readiness(bridge: TheBridge, response: Response) -> Probe:
    """Answer 200 if readings can be served, and otherwise 503 with the problems."""
    if problems := bridge.problems():
        response.status_code = 503
    return Probe(not problems, problems)
