"""What users name, and the sources that it becomes."""

import io
import os
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipline.core.errors import InvalidInputError, LimitError, MissingFileError, StorageUnavailableError
from lipline.core.settings import Settings
from lipline.db.database import open_database
from lipline.db.locations import locate, name_of, resolve
from lipline.db.sources import Labels
from lipline.workers.limits import default_processes
from lipline.workers.manifest import read_lines, read_manifest
from lipline.workers.storage import stat_location
from lipline.workers.submission import Given, register_files
from lipline.workers.toolkits import Toolkit


@pytest.fixture
def submit(tmp_path, monkeypatch):
    """Register files in a folder that holds a few, and return the new work's paths within it."""
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "a.srt", "[1].mp4", "1.mp4", "deep/er/b.MOV", "deep/.hidden.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    database = open_database(str(tmp_path / "lipline.db"))

    def register(*texts, **options):
        files = register_files(database, map(Given, texts), Settings(), Toolkit("basic", {}), **options)
        return [os.path.relpath(file.location) for file in files if file.is_new_work]

    yield register
    database.close()


@pytest.mark.parametrize(
    ("texts", "found"),
    [
        (["."], ["1.mp4", "[1].mp4", "a.mp4", "deep/er/b.MOV"]),
        (["a.*"], ["a.mp4"]),
        (["**/b.*"], ["deep/er/b.MOV"]),
        (["[1].mp4"], ["[1].mp4"]),
        (["a.mp4", "./deep/../a.mp4"], ["a.mp4"]),
        (["*.avi"], ["*.avi"]),
    ],
)
def test_folders_and_patterns_name_recordings_once_each(submit, texts, found):
    assert submit(*texts) == found


def test_a_rescan_queues_only_what_changed_and_opens_nothing(submit, tmp_path, monkeypatch):
    monkeypatch.setattr("lipline.workers.storage._LocalFile.open", None)
    submit(".")
    (tmp_path / "a.mp4").write_text("edited")
    (tmp_path / "new.mkv").touch()
    assert submit(".") == ["a.mp4", "new.mkv"]


def test_limits_are_refused(submit):
    Given("a.mp4", Labels("می\u200cخواهم"))  # A joiner is part of the text.
    with pytest.raises(InvalidInputError, match="printable"):
        Given("a.mp4", Labels("a\0"))
    with pytest.raises(LimitError, match="2000 bytes"):
        submit("x/" * 1000 + "a.mp4")
    with pytest.raises(InvalidInputError, match="priority"):
        submit("a.mp4", priority=10**12)


@settings(derandomize=True, deadline=None)
@given(st.binary(min_size=1).filter(lambda name: b"/" not in name and b"\0" not in name and name.strip(b".")))
def test_any_file_name_survives_as_text(name):
    path = os.fsdecode(b"/videos/" + name)
    location = locate(path).encode().decode()
    assert resolve(location) == path
    assert name_of(location) == name.decode(errors="replace")


def test_roots_map_both_ways_by_whole_folders(monkeypatch):
    monkeypatch.setenv("LIPLINE_ROOTS", "/archive=/mnt/nas/; /old=/mnt/nas/old;s3://news=/cache/news")
    pairs = {
        "/mnt/nas/a.mp4": "/archive/a.mp4",
        "/mnt/nas/old/a.mp4": "/old/a.mp4",
        "/mnt/nasty/a.mp4": "/mnt/nasty/a.mp4",
        "/cache/news/a b.mp4": "s3://news/a b.mp4",
    }
    assert {here: locate(here) for here in pairs} == pairs
    assert [resolve(stored) for stored in pairs.values()] == list(pairs)


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2@host/a.mp4",
        "https://hunter2@host/a.mp4",
        "https://me:hun/ter2hunter2@host/a.mp4",
        "HTTPS://host/a.mp4?X-Amz-Signature=hunter2",
        "https://host:8443/a.mp4?id=5&k=hunter2",
        "https://host/a.mp4?hunter2",
        "https://host/a.mp4?id=5;token=hunter2",
        "s3://key:hunter2@bucket/a.mp4",
    ],
)
def test_a_secret_is_never_part_of_a_location(url):
    location = locate(url)
    assert "hunter2" not in location
    assert name_of(location) == "a.mp4"
    with pytest.raises(InvalidInputError, match="never stored"):
        resolve(location)


def test_plain_urls_are_kept_whole_and_secret_ones_apart():
    for url in ("https://host:8443/@me/a.mp4?id=5", "s3://bucket/a?#@.mp4", "https://[::1]:80/a@b.mp4"):
        assert locate(url) == url
    assert locate("https://host/get?asset=1") != locate("https://host/get?asset=2")


@pytest.mark.parametrize(
    "text",
    [
        'path,id,date,tags\nclips/a.mp4,007,1998-05-01,"news, sport"\n',
        '\ufeffOur tapes\r\n\r\nTags;File name;Date;ID\r\n;;;\r\n"sport;news";clips/a.mp4;1.5.1998;007\r\n',
        "PATH\tID\tDATE\tTAGS\tNotes\nclips/a.mp4\t007\t1998/05/01 20:00\tnews|sport|news\tgood\n",
        'path,id,date,tags\nclips/a.mp4,007,"May 1, 1998",news;sport',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    (manifest := tmp_path / "list.csv").write_text(text)
    labels = Labels("007", date(1998, 5, 1), ("news", "sport"))
    assert read_manifest(manifest) == [Given(str(tmp_path / "clips" / "a.mp4"), labels)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.mp4,,01/05/1998", "YYYY-MM-DD"),
        ("b.mp4,,1998-02-30", "not a date"),
        (",2,", "path is empty"),
        ("./a.mp4,2,", "listed above"),
        (f"b.mp4,{'x' * 201},", "200"),
    ],
)
def test_a_doubtful_row_is_refused_by_its_line(tmp_path, row, cause):
    (manifest := tmp_path / "list.csv").write_text(f"path,id,date\na.mp4,1,\n{row}\n")
    with pytest.raises(InvalidInputError, match=f"line 3: .*{cause}"):
        read_manifest(manifest)


@pytest.mark.parametrize(
    "listing",
    [b"a b.mp4\nc.mp4", b"\xef\xbb\xbfa b.mp4 \r\n\r\nc.mp4\r\n", b"a b.mp4\0c.mp4\0", b'"a b.mp4"\rc.mp4\r'],
)
def test_a_list_on_stdin_takes_any_line_ends(listing):
    assert list(read_lines(io.BytesIO(listing))) == [Given("a b.mp4"), Given("c.mp4")]


def test_an_empty_root_is_an_outage_but_a_file_missing_from_a_full_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPLINE_ROOTS", f"/archive={tmp_path}")
    with pytest.raises(StorageUnavailableError, match="mounted"):
        stat_location("/archive/a.mp4")
    (tmp_path / "b.mp4").touch()
    with pytest.raises(MissingFileError):
        stat_location("/archive/a.mp4")


@pytest.mark.parametrize(("cpu", "memory"), [("50000 100000", "max"), ("max 100000", "1000000000")])
def test_a_containers_limits_bound_the_number_of_processes(tmp_path, monkeypatch, cpu, memory):
    monkeypatch.setattr("lipline.workers.limits.CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert default_processes() > 1
    (tmp_path / "cpu.max").write_text(cpu)
    (tmp_path / "memory.max").write_text(memory)
    assert default_processes() == 1
