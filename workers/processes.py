"""Naming processes in the ledger, and telling whether one on this machine still lives."""

import os
import socket
from functools import cache
from pathlib import Path

import psutil

from lipline.db.jobs import Owner


@cache
def this_host() -> str:
    """Return a name for the processes whose ids this one can look up. Containers may share a host name."""
    namespace = Path("/proc/self/ns/pid")
    return socket.gethostname() + (f"/{namespace.stat().st_ino}" if namespace.exists() else "")


def this_process() -> Owner:
    return Owner(this_host(), os.getpid())


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.AccessDenied:
        return True
    except psutil.NoSuchProcess:
        return False
