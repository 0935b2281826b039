"""A worker's log: a JSON object a line for collectors, or plain lines for people."""

import json
import logging
from datetime import UTC, datetime

import billiard.util

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "data"}


def start_logging(*, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if as_json else _PlainLines("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("lipline").setLevel(logging.INFO)
    billiard.util.get_logger().propagate = True  # Its own default would print beside our handler.
    logging.captureWarnings(True)


def _facts(record: logging.LogRecord) -> dict[str, object]:
    return {
        key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS and value is not None
    }


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **_facts(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _PlainLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record) + "".join(
            f" {key}={value}" for key, value in _facts(record).items()
        )
