"""Runs a command, and writes its CPU seconds and peak memory to a file.

A process inherits the peak memory of the one that started it, so commands are started from this small one.
"""

import os
import sys

record, *command = sys.argv[1:]
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
with open(record, "w") as file:
    print(
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        file=file,
    )
sys.exit(os.waitstatus_to_exitcode(status))
