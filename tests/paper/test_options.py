import click
import msgspec
import pytest
from click.testing import CliRunner

from lipline.cli.paper_options import paper_options
from lipline.core.errors import InvalidInputError
from lipline.core.paper.options import PaperOptions


@click.command()
@paper_options
def show(paper):
    click.echo(msgspec.json.encode(paper))


def parse(*arguments):
    return msgspec.json.decode(CliRunner().invoke(show, arguments).output, type=PaperOptions)


def test_the_command_line_has_the_same_defaults_and_reaches_every_option():
    assert parse() == PaperOptions()
    typed = "--criterion Delta-ECC --optimizer gacs --full-budget --score-at last"
    typed += " --mouth 1,2,30,40 --mouth 5,6,8,9"
    assert parse(*typed.split()) == PaperOptions(
        criterion="delta-ecc",
        optimizer="gacs",
        full_budget=True,
        score_at="last",
        mouths=((1, 2, 30, 40), (5, 6, 8, 9)),
    )


@pytest.mark.parametrize("box", ["1, 2, 30, 40", " (1,2,30,40) ", "1;2;30;40", "1 2 30 40"])
def test_a_box_may_be_typed_in_other_ways(box):
    assert parse("--mouth", box).mouths == ((1, 2, 30, 40),)


@pytest.mark.parametrize("box", ["", "1,2,3", "0.1,0.2,0.3,0.4", "1,2,30,40,5", "a,b,c,d"])
def test_what_is_not_a_box_is_refused(box):
    result = CliRunner().invoke(show, ["--mouth", box])
    assert result.exit_code == 2 and "four whole numbers" in result.output


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"criterion": "best"}, "one of mic, ecc, delta-ecc"),
        ({"mouths": ((-1, 0, 20, 20),)}, "starts outside"),
        ({"mouths": ((0, 0, 20, 7),)}, "at least 8 pixels"),
        ({"mouths": ((0, 0, 20.0, 20),)}, "whole numbers"),
        ({"mouths": ((0, 0, 20, 20),) * 2}, "twice"),
        ({"mouths": tuple((x, 0, 20, 20) for x in range(33))}, "at most 32"),
    ],
)
def test_bad_options_are_refused(fields, message):
    with pytest.raises(InvalidInputError, match=message):
        PaperOptions(**fields)


def test_a_box_must_lie_in_the_picture():
    options = PaperOptions(mouths=((600, 340, 40, 20),))
    options.check_picture(640, 360)
    for size, message in (((639, 360), "639×360"), ((640, 359), "640×359"), ((0, 0), "needs a picture")):
        with pytest.raises(InvalidInputError, match=message):
            options.check_picture(*size)
