import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools/deploy-tools/bin"


@pytest.fixture(scope="session")
def tool():
    def find(name):
        path = shutil.which(name, path=f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
        return path or pytest.skip(f"Needs {name}: run scripts/install/deploy-tools")

    return find
