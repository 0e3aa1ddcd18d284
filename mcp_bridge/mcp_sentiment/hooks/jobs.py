"""Recognises the prompts that a host's scheduled jobs send as if the person had typed them."""

from binascii import crc32

from mcp_sentiment.core.hosts import PROMPT_FIELD

# Claude Code truncates a long prompt in its list of scheduled jobs.
_COMPARED_CHARACTERS = 400
_MAX_JOBS = 100


def checksum(prompt: str) -> str:
    opening = prompt.strip()[:_COMPARED_CHARACTERS]
    return f"{crc32(opening.encode(errors='surrogatepass')):08x}"


def checksums_of(jobs: list[object]) -> frozenset[str]:
    prompts = (job.get(PROMPT_FIELD) for job in jobs[:_MAX_JOBS] if isinstance(job, dict))
    return frozenset(checksum(prompt) for prompt in prompts if isinstance(prompt, str))
