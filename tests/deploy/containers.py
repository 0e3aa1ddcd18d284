"""Run what a container would run as a plain process. Only addresses and paths are changed."""

import re
import shlex
import sys
from pathlib import Path

from tests.support.processes import Program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def instructions(name):
    """The arguments of each of the Dockerfile's instructions of one kind."""
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{name} (.*)", text, re.MULTILINE)


class Host:
    """Rewrites text by a table of container addresses and paths, all in one pass."""

    def __init__(self, folder, changes):
        self.folder = folder
        self._changes = {"0.0.0.0": "127.0.0.1", "/var/lib": str(folder), **changes}
        self._pattern = "|".join(map(re.escape, sorted(self._changes, key=len, reverse=True)))

    def localize(self, text):
        return re.sub(self._pattern, lambda found: str(self._changes[found[0]]), str(text))

    def run(self, command, environment):
        env = {name: self.localize(value) for name, value in environment.items()}
        return Program(*command[:1], *map(self.localize, command[1:]), env=env, cwd=self.folder)

    def run_image(self, arguments, environment):
        """Our image: its ENTRYPOINT and ENV, with what the deployment adds to them."""
        [entrypoint] = re.findall(r'"(.+?)"', instructions("ENTRYPOINT")[0])
        in_image = dict(pair.split("=") for pair in shlex.split(instructions("ENV")[0]))
        del in_image["PATH"]
        assert in_image.pop("SENTIMENT_HOST") == "::"  # Here it listens on loopback instead.
        return self.run(
            [Path(sys.executable).with_name(entrypoint), *arguments], in_image | environment
        )
