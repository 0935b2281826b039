"""The two networks, in PyTorch. They are used through ONNX, so only fitting needs PyTorch."""

import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from lipline.core.audio.spectrum import BANDS, STEPS_PER_FRAME
from lipline.core.sync import PAIRS
from lipline.core.sync.inputs import CHANNELS, SIDE


def _in_space(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def _in_time(inputs: int, outputs: int, size: int, dilation: int = 1, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv1d(inputs, outputs, size, stride, size // 2 * dilation, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm1d(outputs), nn.ReLU())


def _quick_part(signal: Tensor) -> Tensor:
    """Only quick changes can be in step with a voice; slow ones would match faces to kinds of voice."""
    return signal - nn.functional.avg_pool1d(signal, 13, 1, 6, count_include_pad=False)


class MouthNetwork(nn.Module):
    """From (clips, frames, CHANNELS, SIDE, SIDE) to the mouth's half of each pair, then a speaking logit."""

    def __init__(self) -> None:
        super().__init__()
        self.frame = nn.Sequential(
            _in_space(CHANNELS, 16, 4),
            _in_space(16, 32, 3),
            _in_space(32, 32, 3),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(32 * (SIDE // 8) ** 2, 64),
        )
        self.moment = nn.Sequential(_in_time(64, 64, 3), nn.Dropout(0.1))
        self.pairs = nn.Sequential(_in_time(64, 48, 3), nn.Conv1d(48, PAIRS, 3, padding=1))
        self.speaking = nn.Sequential(_in_time(64, 24, 5), _in_time(24, 24, 5, 3), nn.Conv1d(24, 1, 1))

    def forward(self, clips: Tensor) -> Tensor:
        frames = self.frame(clips.flatten(0, 1)).reshape(clips.shape[0], -1, 64)
        moments = self.moment(frames.transpose(1, 2))
        return torch.cat([_quick_part(self.pairs(moments)), self.speaking(moments)], dim=1)


class SoundNetwork(nn.Module):
    """From (clips, BANDS, steps) to the sound's half of each pair, a column a frame."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _in_time(BANDS, 48, 5, stride=2),
            nn.Dropout(0.1),
            _in_time(48, 48, 5, stride=STEPS_PER_FRAME // 2),
            nn.Dropout(0.1),
            _in_time(48, 48, 3),
            nn.Conv1d(48, PAIRS, 3, padding=1),
        )

    def forward(self, spectra: Tensor) -> Tensor:
        return _quick_part(self.layers(spectra))


def export(network: MouthNetwork | SoundNetwork, path: Path) -> None:
    """Write a network as ONNX, for one clip of any length."""
    is_mouth = isinstance(network, MouthNetwork)
    example = torch.zeros((1, 20, CHANNELS, SIDE, SIDE) if is_mouth else (1, BANDS, 80))
    axes = {"input": {1 if is_mouth else 2: "time"}, "output": {2: "frames"}}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (example,),
            path,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes=axes,
            dynamo=False,
        )
