"""How long workers wait for things, and how often they try."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from lipline.core.errors import InvalidInputError

MAX_ATTEMPTS = 5
MAX_PRIORITY = 1000
CGROUP = Path("/sys/fs/cgroup")
_PROCESS_BYTES = 800 * 10**6


@dataclass(frozen=True, slots=True)
class Timing:
    """The waits of one worker, in seconds."""

    lease: float = 15.0
    """A job whose owner is silent for this long goes to another."""
    stall: float = 900.0
    """A job that makes no progress for this long has hung."""
    outage: float = 72 * 3600.0
    """A job waits this long for storage to come back; long enough for a weekend."""

    @property
    def beat(self) -> float:
        """The time between renewals of a lease."""
        return self.lease / 5

    @property
    def idle(self) -> float:
        """How long a worker may be silent inside a transaction, as when it is paused, and keep its locks."""
        return 2 * self.lease

    @classmethod
    def from_environment(cls, *, outage: float | None = None) -> "Timing":
        """Read the settings. ``outage`` replaces that wait's default."""
        default = cls()
        return cls(
            lease=_seconds("LIPLINE_LEASE_SECONDS", default.lease),
            stall=_seconds("LIPLINE_STALL_SECONDS", default.stall),
            outage=_seconds("LIPLINE_OUTAGE_SECONDS", outage or default.outage),
        )


def default_processes() -> int:
    """Return the number of cores that this process may use, or fewer if memory is short."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = [cores, psutil.virtual_memory().total // _PROCESS_BYTES]
    # A container sees all of its machine's cores and memory, but may use only its share.
    with suppress(OSError, ValueError):
        quota, period = (CGROUP / "cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    with suppress(OSError, ValueError):
        limits.append(int((CGROUP / "memory.max").read_text()) // _PROCESS_BYTES)
    return max(min(limits), 1)


def _seconds(name: str, default: float) -> float:
    text = os.environ.get(name) or str(default)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0.5 <= seconds <= 10**7:
        raise InvalidInputError(f"{name} must be a number of seconds from 0.5 to 10000000, got {text!r}")
    return seconds
