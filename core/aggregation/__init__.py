"""The aggregator: from the stored evidence of a recording's chunks to its timeline. It reads no video."""

from collections.abc import Iterable
from dataclasses import replace

from lipline.core.aggregation.case import Case
from lipline.core.aggregation.deciding import decide
from lipline.core.aggregation.recording import Recording, assemble
from lipline.core.aggregation.weighing import Weighing
from lipline.core.audio.voice import LOUDNESS
from lipline.core.evidence import unpack
from lipline.core.media.info import MediaInfo
from lipline.core.results import Timeline, WindowScore
from lipline.core.settings import Settings

_SILENCE = -7.0


def aggregate(
    chunks: Iterable[tuple[bytes, list[WindowScore]]], info: MediaInfo, settings: Settings
) -> Timeline:
    """Return a recording's timeline, given each chunk's evidence and window scores in order."""
    recording = assemble(((unpack(evidence), scores) for evidence, scores in chunks), settings)
    timeline = decide(Case.of(recording), Weighing.in_force(), settings, info.duration_ms)
    return replace(timeline, note=_note(timeline, recording, info))


def _note(timeline: Timeline, recording: Recording, info: MediaInfo) -> str | None:
    if info.audio_track is None:
        is_whole = info.cut_off_ms is None
        return "no turns: " + (
            "there is no sound track" if is_whole else "no sound is left in the truncated file"
        )
    if not timeline.turns:
        is_silent = recording.voice[:, LOUDNESS].max() < _SILENCE
        return "no turns: the sound track is silent" if is_silent else "no turns: no speech was heard"
    if not timeline.appearances:
        return "turns go by voice alone: " + ("no face was found" if info.width else "there is no picture")
    return None
