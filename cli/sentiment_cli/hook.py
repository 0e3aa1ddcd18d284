"""The command that a coding host runs for each event: `python -m sentiment_cli.hook RECEIPT`.

Hosts' settings name this module, so it must keep its name. It always exits with 0, because a host
takes exit code 2 as an order to block the prompt.
"""

import os
import sys

try:
    from sentiment_hosts.hook.run import run

    run(sys.argv[1])
except Exception as error:  # Whatever went wrong, the prompt goes on without a hint.
    if os.isatty(2):  # Gemini CLI would show this twice in every turn.
        print(f"No hint ({type(error).__name__}). Run `sentiment doctor`.", file=sys.stderr)
os._exit(0)
