"""measure.py LINE: runs a shell line, and prints its wall time and the CPU time of all its processes, in seconds.

A shell's `time` misses those that outlive their parent, as most of a browser's do. This adopts them, on Linux.
"""

import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import time

PR_SET_CHILD_SUBREAPER = 36

if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("orphaned processes cannot be adopted, so their CPU time would be missed")
began = time.monotonic()
run = subprocess.run(sys.argv[1], shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
wall = time.monotonic() - began
if run.returncode != 0:
    sys.exit(run.stdout[-4000:].decode(errors="replace"))
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps({"wall": wall, "cpu": usage.ru_utime + usage.ru_stime}))
