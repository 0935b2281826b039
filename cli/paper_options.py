"""The options of ``--method paper``, for the commands that start runs."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from lipline.cli.options import together


class MouthBox(click.ParamType):  # type: ignore[type-arg]
    """Four whole numbers, however they are separated."""

    name = "X,Y,W,H"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, ...]:
        numbers = re.split(r"\s*[,;]\s*|\s+", value.strip("()[] \t"))
        if len(numbers) != 4 or not all(re.fullmatch(r"-?\d{1,6}", number) for number in numbers):
            self.fail(f"{value!r} is not four whole numbers of pixels, such as 120,200,48,40", param, ctx)
        return tuple(map(int, numbers))


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


_options: Callable[[Any], Callable[..., None]] = together(
    click.option(
        "--criterion",
        type=_choice("mic", "ecc", "delta-ecc"),
        default="ecc",
        show_default=True,
        help="Paper: what the audio weights maximise.",
    ),
    click.option(
        "--optimizer",
        "--optimiser",
        type=_choice("de", "gacs", "powell"),
        default="de",
        show_default=True,
        help="Paper: how the weights are searched for.",
    ),
    click.option("--full-budget", is_flag=True, help="Paper: run every generation, with no early stop."),
    click.option(
        "--mouth",
        "mouths",
        type=MouthBox(),
        multiple=True,
        help="Paper: a fixed mouth box in pixels, in place of face detection. Repeat for each person.",
    ),
    click.option(
        "--score-at",
        type=_choice("centre", "last"),
        default="centre",
        show_default=True,
        help="Paper: the frame of a window that its decision stands for.",
    ),
)


def paper_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the paper's options to a command, which receives them as one argument, ``paper: PaperOptions``."""

    @functools.wraps(command)
    def with_paper(*args: Any, **values: Any) -> None:
        from lipline.core.paper.options import PaperOptions

        paper = PaperOptions(**{name: values.pop(name) for name in PaperOptions.__struct_fields__})
        command(*args, paper=paper, **values)

    return _options(with_paper)
