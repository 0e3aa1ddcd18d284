"""A challenge and response by which the service proves that it knows the token.

Neither side sends the token. The client signs its challenge too, so that a caller without the token
gets no signature on which to try guesses.
"""

import hmac
import secrets

CHALLENGE_HEADER = "x-sentiment-challenge"
PROOF_HEADER = "x-sentiment-proof"


def new_challenge(token: str, port: int) -> str:
    nonce = secrets.token_hex(16)
    return f"{nonce}.{_signature(token, port, 'client', nonce)}"


def proof_for(challenge: str, token: str, port: int) -> str | None:
    """None unless the challenge was made with this token, for this port."""
    nonce, _, signature = challenge.partition(".")
    expected = _signature(token, port, "client", nonce)
    if not hmac.compare_digest(signature.encode(), expected.encode()):
        return None
    return _signature(token, port, "service", nonce)


def _signature(token: str, port: int, signer: str, nonce: str) -> str:
    # Signing the port stops another program from relaying a challenge to a service elsewhere.
    return hmac.new(token.encode(), f"{signer} {port} {nonce}".encode(), "sha256").hexdigest()
