import json
import re
from pathlib import Path

from support.media import example_turns, loop_example
from support.site import Site


def test_the_manuals_python_example_runs():
    manual = (Path(__file__).parents[2] / "docs/paper.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert names["decision"].winners(names["scores"]) == [0] and names["bits"] > 0


def test_a_run_with_the_users_boxes_stores_the_cross_mi_of_each_window(tmp_path):
    site, video = Site(tmp_path / "site"), loop_example(tmp_path / "talk.mp4", 11)
    boxes = ("--mouth", "120,195,80,70", "--mouth", "435,200,80,70")
    site.cli("run", video, "--jobs", "1", "--method", "paper", "--criterion", "delta-ecc", *boxes)
    windows = json.loads(site.cli("windows", "talk", "--json").stdout)

    within_turns = [
        (window, ("left", "right")[window["track"]] == who)
        for window in windows
        for start_ms, end_ms, who in example_turns(11)
        if start_ms <= 1000 * window["start_s"] and 1000 * window["end_s"] <= end_ms
    ]
    assert len(within_turns) == 10
    for window, speaks in within_turns:
        assert (window["difference"] > 0) == speaks and set(window["cross_mi"]) == {"0", "1"}
