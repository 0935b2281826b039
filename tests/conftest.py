from lipline.core.threads import use_one_thread

use_one_thread()

pytest_plugins = ["support.servers"]
