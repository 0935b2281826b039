"""The manual names every command, option and setting, and its links lead somewhere."""

import re

import click
import pytest

from lipline.cli.main import main
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands(group=main, name="lipline"):
    for word, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


@pytest.mark.parametrize(("name", "command"), dict(commands()).items(), ids=dict(commands()))
def test_a_command_and_its_options_are_in_the_manual_and_its_help_has_an_example(name, command):
    assert name in MANUAL
    assert "Example" in command.help and name in command.help
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    spellings = [[*option.opts, *option.secondary_opts] for option in options if not option.hidden]
    assert [own for own in spellings if not any(re.search(rf"{flag}(?![\w-])", MANUAL) for flag in own)] == []


def test_every_setting_is_in_the_manual():
    sources = [
        file
        for folder in ("core", "db", "workers", "api", "web", "cli")
        for file in (ROOT / folder).rglob("*.py")
    ]
    settings = {
        name for file in sources for name in re.findall(r"LIPLINE_[A-Z_]+", file.read_text(encoding="utf-8"))
    }
    assert len(settings) > 5 and [name for name in settings if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ], target
