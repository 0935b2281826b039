import importlib.util
import json

import pytest

from support import EXAMPLE, SHARED, needs_shared
from support.site import Site

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the `fit` extra")


@needs_shared
def test_a_small_fit_is_used_recorded_and_tells_the_examples_speakers(tmp_path):
    site, data = Site(tmp_path), SHARED / "data"
    clips = [*sorted((data / "fit").glob("p0[0-3]*__1.mp4"))[:12], data / "conversations" / "real_m25.mp4"]
    (tmp_path / "empty.mp4").touch()

    # With much less effort, whether the two speakers are told apart is up to the seed.
    done = site.cli("fit", *clips, "empty.mp4", "--out", "own", "--steps", 150, "--scenes", 16, status=1)

    assert "empty.mp4" in done.stderr
    record = json.loads((tmp_path / "own" / "lipline-fit.json").read_text())
    assert (record["people_alone"], record["labelled_videos"]) == (12, 1)
    assert "--force" in site.cli("fit", *clips, "--out", "own", status=1).stderr
    site.cli("run", EXAMPLE)
    site.cli("run", EXAMPLE, models=tmp_path / "own")
    assert len(site.rows("SELECT DISTINCT models FROM recipes")) == 2
    [row] = json.loads(site.cli("evaluate", EXAMPLE.with_suffix(".rttm"), "--json").stdout)
    assert row["der"] < 20


def test_too_little_footage_is_refused_with_what_is_needed(tmp_path):
    assert "at least 6 people" in Site(tmp_path).cli("fit", EXAMPLE, "--out", "own", status=1).stderr
