"""Ctrl-C stops a command even where Python discards exceptions."""

import subprocess
import sys

import pytest

SCRIPT = """
import signal, time, weakref
from lipline.cli.main import main

@main.command()
def wait():
    {prepare}
    weakref.finalize(set(), lambda: 1 / 0)
    weakref.finalize(set(), signal.raise_signal, signal.{name})
    for _ in range(500):
        time.sleep(0.01)

main(["wait"])
"""
IN_BACKGROUND = "signal.signal(signal.SIGINT, signal.SIG_IGN); "


@pytest.mark.parametrize(("name", "before"), [("SIGINT", ""), ("SIGTERM", IN_BACKGROUND)])
def test_an_interrupt_within_a_finaliser_still_stops_the_command(name, before):
    prepare = f"{before}signal.signal(signal.{name}, signal.default_int_handler)"
    script = SCRIPT.format(name=name, prepare=prepare)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.split()[-1]) == (1, "Aborted!")
    assert "ZeroDivisionError" in done.stderr and "KeyboardInterrupt" not in done.stderr
