"""A wheel built from only what the Dockerfile copies works away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.deploy.containers import ROOT, instructions
from tests.support.processes import Program, free_port, http_client
from tests.support.service import ANGRY

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source, environment = folder / "source", folder / "environment"
    source.mkdir()
    for copy in instructions("COPY"):
        *names, target = copy.split()
        for name in () if copy.startswith("--from") else names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
                ROOT / name, source / target
            )

    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    [wheel] = folder.glob("*.whl")
    python = environment / "bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wheel], check=True)

    # Lend it our dependencies. No .pth file in a lent folder is read, so the checkout stays out.
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert str(ROOT / "cli") not in subprocess.getoutput(f"{python} -m site")
    return environment / "bin/sentiment"


@pytest.mark.parametrize(("command", "ready"), [("serve", "Serving on"), ("up", "are ready")])
def test_it_starts_on_a_new_machine_and_reads_a_message(installed, tmp_path, command, ready):
    port, env = free_port(), {"SENTIMENT_BROKER_PORT": str(free_port())}

    with Program(installed, command, "--port", port, env=env, cwd=tmp_path) as program:
        program.wait_for_output(ready)
        token = subprocess.check_output([installed, "token"], text=True).strip()
        with http_client(port, token) as http:
            answer = http.post("/v1/messages", json={"role": "user", "content": ANGRY})
        assert answer.json()["strategy"]["style"] == "concise"
        assert program.stop() == 0
