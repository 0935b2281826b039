import numpy as np
import pytest

from lipline.core.errors import LiplineError
from lipline.core.evidence import ChunkEvidence, Listening, pack, unpack, without_templates
from lipline.core.network import load_network
from lipline.core.settings import Settings
from lipline.core.sync.inputs import SIDE, mouth_input
from lipline.core.sync.projection import Projector
from support import EXAMPLE, SHARED, needs_shared
from support.analysis import analyse


def test_arrays_come_back_to_within_a_step():
    rng = np.random.default_rng(0)
    sound, voice = 3 * rng.normal(size=(40, 8)), rng.normal(size=(40, 21)).astype(np.float16)
    back = unpack(pack(ChunkEvidence(25, 720, sound, voice, [Listening(0, np.zeros((0, 3)))], [])))
    assert np.abs(back.sound - sound).max() <= np.abs(sound).max() / 127
    np.testing.assert_array_equal(back.voice, voice)
    assert back.listenings[0].voices.shape == (0, 3)


def test_evidence_from_a_newer_lipline_is_refused():
    with pytest.raises(LiplineError, match="newer lipline"):
        unpack(b"\x63anything")


@needs_shared
def test_erasing_one_face_leaves_everything_else_as_it_was(monkeypatch):
    monkeypatch.setenv("LIPLINE_MODELS", str(SHARED / "models"))
    _, [result] = analyse(EXAMPLE, setup="full")
    before, after = unpack(result.evidence), unpack(without_templates(result.evidence, {0}))

    assert before.tracks[0].template is not None
    assert (after.tracks[0].template, after.tracks[0].look, after.tracks[0].thumbnail) == (None, None, None)
    np.testing.assert_array_equal(after.tracks[1].template, before.tracks[1].template)
    np.testing.assert_array_equal(after.tracks[0].mouth, before.tracks[0].mouth)

    _, [result] = analyse(EXAMPLE, Settings(templates=False), "full")
    assert [track.template for track in unpack(result.evidence).tracks] == [None, None]


def test_a_long_track_is_projected_as_if_in_one_piece():
    patches = np.random.default_rng(1).integers(0, 256, (620, SIDE, SIDE), np.uint8)
    projector = Projector.in_force()
    whole = load_network(projector.mouth_path)(mouth_input(patches)[None])[0].T
    np.testing.assert_allclose(np.column_stack(projector.mouth(patches)), whole, atol=2e-2)
