"""Times every interface, one after another.

python -m bench.all CONVERSATIONS...
"""

import subprocess
import sys

PARTS = {
    "engine": True,
    "cli": True,
    "bridge": True,
    "report": False,
    "clients": False,
    "metrics": True,
    "kafka": True,
    "features": True,
}
"""Whether each takes the conversations."""

if __name__ == "__main__":
    for part, takes_files in PARTS.items():
        print(f"\n== bench.{part}", flush=True)
        files = sys.argv[1:] if takes_files else []
        files = ["--all", *files] if part == "kafka" else files
        subprocess.run([sys.executable, "-m", f"bench.{part}", *files], check=True)
