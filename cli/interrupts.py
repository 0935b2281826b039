"""Making sure that Ctrl-C is never lost."""

import _thread
import signal
import sys
import threading

_RETRY_SECONDS = 0.05


def repeat_lost_interrupts() -> None:
    """Interrupt again when Python discards a KeyboardInterrupt.

    It does so for one that lands in a finaliser or a weak reference's callback, and every import runs those.
    """
    report = sys.unraisablehook

    def repeat_or_report(lost: "sys.UnraisableHookArgs") -> None:
        if not issubclass(lost.exc_type, KeyboardInterrupt):
            report(lost)
            return
        # `run` stops on SIGTERM in the same way, even in a background job, where SIGINT is ignored.
        is_ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
        # Raised at once, it would land in this hook and be discarded too.
        timer = threading.Timer(
            _RETRY_SECONDS, _thread.interrupt_main, [signal.SIGTERM if is_ignored else signal.SIGINT]
        )
        timer.daemon = True
        timer.start()

    sys.unraisablehook = repeat_or_report
