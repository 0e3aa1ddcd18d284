"""`python wrong_clock.py FILE ARGS` runs `sentiment ARGS`, FILE's number of seconds ahead."""

import sys
import threading
import time
from pathlib import Path

from sentiment_cli.main import main

file, real_ns, ahead_ns = Path(sys.argv.pop(1)), time.time_ns, 0


def follow_the_file():
    global ahead_ns
    while True:
        ahead_ns = int(file.read_text() or 0) * 10**9
        time.sleep(0.05)


threading.Thread(target=follow_the_file, daemon=True).start()
time.time_ns = lambda: real_ns() + ahead_ns
time.time = lambda: time.time_ns() / 1e9
main()
