"""Running commands as a user would, for the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Any

LIPLINE = (sys.executable, "-m", "lipline.cli")


@dataclass(frozen=True)
class Cost:
    """Of a command and all the processes that it waited for."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    """Of the largest process."""
    output: str


def timed(*command: object) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024, output.read())


def lipline(*words: object) -> Cost:
    return timed(*LIPLINE, *words)


def lipline_json(*words: object) -> Any:
    return json.loads(lipline(*words, "--json").output)
