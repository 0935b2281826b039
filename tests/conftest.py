import signal

from lipline.core.threads import use_one_thread

use_one_thread()
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["support.servers"]
