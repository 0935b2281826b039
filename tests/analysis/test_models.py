import shutil

import pytest

from lipline.core import models
from lipline.core.errors import MissingModelError
from support import EXAMPLE, SHARED, needs_shared
from support.site import Site


@pytest.fixture
def offline(tmp_path):
    """A machine that has no models and may not use the hub."""
    site = Site(tmp_path)
    site.environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    site.environment["LIPLINE_MODELS"] = str(tmp_path / "models")
    return site


def test_without_a_model_the_message_says_where_to_put_it(offline, tmp_path):
    said = offline.cli("run", EXAMPLE, status=1).stderr
    assert f"as pyannote-segmentation-3.0.onnx in {tmp_path / 'models'}" in said
    assert "Traceback" not in said


def test_fetched_models_serve_an_air_gapped_machine(offline, tmp_path):
    models.fetch_models(tmp_path / "models")
    assert "2 speakers" in offline.cli("run", EXAMPLE).stdout


def test_a_broken_model_file_is_named(offline, tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "pyannote-segmentation-3.0.onnx").write_text("<html>Not found</html>")
    said = offline.cli("run", EXAMPLE, status=1).stderr
    assert "pyannote-segmentation-3.0.onnx is not a usable" in said and "Traceback" not in said


@needs_shared
def test_auto_is_full_when_the_folder_has_the_face_models(monkeypatch):
    monkeypatch.setenv("LIPLINE_MODELS", str(SHARED / "models"))
    assert models.choose_setup("auto") == "full"
    assert models.choose_setup("basic") == "basic"
    assert models.describe_models("full").keys() - models.describe_models("basic").keys() == {
        "face recognition"
    }


def test_with_neither_detector_the_error_names_the_face_model(monkeypatch, tmp_path):
    monkeypatch.setenv("LIPLINE_MODELS", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(MissingModelError, match=f"face_detection_yunet_2023mar.onnx in {tmp_path}"):
        models.choose_setup("auto")


def test_a_users_own_fit_is_recorded_as_other_models(monkeypatch, tmp_path):
    shipped = models.describe_models("basic")
    monkeypatch.setenv("LIPLINE_MODELS", str(tmp_path))
    (tmp_path / "lipline-mouth.onnx").write_bytes(b"another")
    with pytest.raises(MissingModelError, match="part of a fit"):
        models.describe_models("basic")

    for name in ("lipline-sound.onnx", "lipline-weighing.npz"):
        shutil.copyfile(models.SHIPPED / name, tmp_path / name)
    with pytest.raises(MissingModelError, match="another fit"):
        models.require_same_fit(shipped)
    assert {role for role, name in models.describe_models("basic").items() if name != shipped[role]} == {
        "mouth"
    }
