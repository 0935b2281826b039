"""Counts that add up over recordings, and the figures that follow from them."""

from dataclasses import dataclass, field, fields

import numpy as np

BINS = 5


@dataclass(slots=True)
class Tally:
    """Times are in seconds, and count each speaker of overlapping speech."""

    speech: float = 0.0
    missed: float = 0.0
    false_alarm: float = 0.0
    confused: float = 0.0
    faces: list[tuple[float, bool]] = field(default_factory=list)
    """For each labelled face and instant: the chance that it was given of speaking, and whether it does."""
    turns: list[tuple[float, float, float]] = field(default_factory=list)
    """For each turn with a speaker: its confidence, its scored time, and how much of that is right."""

    def add(self, other: "Tally") -> None:
        for item in fields(self):
            total = getattr(self, item.name)
            total += getattr(other, item.name)
            setattr(self, item.name, total)

    def figures(self) -> dict[str, float | None]:
        """Return percentages; None where the truth does not allow one."""
        chances, truths = np.reshape(self.faces, (-1, 2)).T
        called, speaking = chances >= 0.5, truths > 0
        errors = {"missed": self.missed, "false_alarm": self.false_alarm, "confused": self.confused}
        ratios = {
            "der": (sum(errors.values()), self.speech),
            **{name: (seconds, self.speech) for name, seconds in errors.items()},
            "f1": (2 * (called & speaking).sum(), called.sum() + speaking.sum()),
            "false": ((called & ~speaking).sum(), (~speaking).sum()),
            "average_precision": (0, 0),
        }
        if speaking.any():
            from sklearn.metrics import average_precision_score

            ratios["average_precision"] = average_precision_score(speaking, chances), 1
        return {
            name: round(100 * float(top / bottom), 1) if bottom else None
            for name, (top, bottom) in ratios.items()
        }

    def calibration(self) -> list[dict[str, str | float]]:
        """Return for each band of stated chance its amount, its mean, and how often it came true."""
        rows: list[dict[str, str | float]] = []
        faces = [(chance, 1.0, float(speaking)) for chance, speaking in self.faces]
        for subject, items in (("p_speaking", faces), ("confidence", self.turns)):
            chances, amounts, right = np.reshape(items, (-1, 3)).T
            bands = np.minimum(chances * BINS, BINS - 1).astype(int)
            for band in range(BINS):
                if amount := float(amounts[bands == band].sum()):
                    rows.append(
                        {
                            "of": subject,
                            "band": f"{band / BINS:.1f}-{(band + 1) / BINS:.1f}",
                            "amount": round(amount, 1),
                            "stated": round(float((chances * amounts)[bands == band].sum()) / amount, 3),
                            "true": round(float(right[bands == band].sum()) / amount, 3),
                        }
                    )
        return rows
