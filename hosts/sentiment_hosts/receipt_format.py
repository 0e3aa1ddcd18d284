"""Opens a set-up receipt of any version. The command hook does so too, so this imports little."""

import json
import os
from typing import Any


def parse_receipt(text: str, path: str) -> Any:
    """The receipt's fields as today's version has them. `version` says which one wrote it."""
    receipt = json.loads(text)
    if receipt["version"] == 1 and (connection := receipt["connection"]):
        # Version 1 did not say whether the address was this account's own service.
        address, _, port = connection["url"].rpartition(":")
        is_own = address == "http://127.0.0.1" and "--url" not in receipt["command"].split()
        data_dir = os.path.dirname(os.path.dirname(path))  # noqa: PTH120
        connection["socket"] = f"{data_dir}/service-{port}.sock" if is_own else None
    return receipt
