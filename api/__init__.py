"""lipline from Python: analyse files, and ask an archive questions. See docs/python.md."""

from lipline.api.archive import Archive, analyse
from lipline.api.results import AnalysisError, Rows, Timeline
from lipline.core.archive.records import AppearanceRecord, PersonRecord, SpeakerRecord, TurnRecord
from lipline.core.errors import LiplineError
from lipline.core.settings import Settings
from lipline.db.lookup import NotFoundError
from lipline.db.status import FileStatus

__all__ = [
    "AnalysisError",
    "AppearanceRecord",
    "Archive",
    "FileStatus",
    "LiplineError",
    "NotFoundError",
    "PersonRecord",
    "Rows",
    "Settings",
    "SpeakerRecord",
    "Timeline",
    "TurnRecord",
    "analyse",
]
