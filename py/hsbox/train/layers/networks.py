"""The two shipped U-Nets."""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.layers.enhance.geometry import STRIP_ROWS, UPSCALE

Model = TypeVar("Model", bound=nn.Module)

LINE_CHANNELS = 176


class Residual(nn.Module):
    """Two convolutions added to their input. It starts as the identity, so no normalisation is needed."""

    def __init__(self, channels: int, kernel: tuple[int, int] = (3, 3), dilation: int = 1) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, kernel, padding=(kernel[0] // 2, dilation), dilation=(1, dilation))
        self.second = nn.Conv2d(channels, channels, kernel, padding=(kernel[0] // 2, 1))
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.second(functional.relu(self.first(x))))


def _layer(inputs: int, outputs: int, kernel: int | tuple[int, int], stride: int = 1, padding: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU())


def _up(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 2, 2)


class Enhancer(nn.Module):
    """A picture and its blur, (n, 2, rows, columns), to logits of ink at four times the size and of writing nearby.

    Rows and columns are multiples of 4. All the work is done at the scan's resolution or below.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = _layer(3, 32, 5, padding=2)
        self.middle = nn.Sequential(_layer(32, 56, 3, 2), Residual(56))
        self.coarse = nn.Sequential(_layer(56, 80, 3, 2), Residual(80), Residual(80))
        self.to_middle, self.middle_out = _up(80, 56), Residual(56)
        self.to_fine = _up(56, 32)
        self.ink = nn.Sequential(_layer(32, 32, 3), nn.Conv2d(32, UPSCALE**2, 1), nn.PixelShuffle(UPSCALE))
        self.writing = nn.Conv2d(80, 1, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        picture, blur = planes[:, :1], planes[:, 1:]
        # The plane of ones shows where the picture ends.
        planes = torch.cat([4 * picture - 1.5, blur, torch.ones_like(blur)], 1)
        fine = self.fine(planes.contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.middle_out(middle + self.to_middle(coarse))
        return self.ink(fine + self.to_fine(middle)), self.writing(coarse)


class Separator(nn.Module):
    """A strip, (n, 1, 32, columns), to logits of two layers of the same size, and of there being two.

    Columns are a multiple of 8. The U-Net's lowest level folds the strip's height into channels and looks far along
    the line, which is what assigns every letter of a word to the same layer.
    """

    def __init__(self) -> None:
        super().__init__()
        rows = STRIP_ROWS // 8
        self.fine = nn.Sequential(_layer(2, 24, 4, 2), Residual(24))
        self.middle = nn.Sequential(_layer(24, 48, 3, 2), _layer(48, 48, 3), Residual(48))
        self.coarse = nn.Sequential(_layer(48, 80, 3, 2), Residual(80))
        self.line = nn.Sequential(
            _layer(80, LINE_CHANNELS, (rows, 1), padding=0),
            *(Residual(LINE_CHANNELS, (1, 3), dilation) for dilation in (1, 2, 4)),
        )
        self.to_coarse = nn.ConvTranspose2d(LINE_CHANNELS, 80, (rows, 1))
        self.coarse_out = nn.Sequential(Residual(80), Residual(80))
        self.to_middle, self.middle_out = _up(80, 48), nn.Sequential(_layer(48, 48, 3), Residual(48))
        self.to_fine = _up(48, 24)
        self.layers = nn.Sequential(Residual(24), nn.Conv2d(24, 8, 3, padding=1), nn.PixelShuffle(2))
        self.two = nn.Conv2d(LINE_CHANNELS, 1, 1)

    def forward(self, strip: Tensor) -> tuple[Tensor, Tensor]:
        return self.with_features(strip)[:2]

    def with_features(self, strip: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both outputs, and the lowest level's features: (n, LINE_CHANNELS, 1, columns / 8)."""
        column = torch.ones_like(strip).cumsum(3)
        from_centre = torch.tanh((column - column.mean(3, keepdim=True)) / 64)
        fine = self.fine(torch.cat([3 * strip - 1, from_centre], 1).contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        line = self.line(coarse)
        coarse = self.coarse_out(coarse + self.to_coarse(line))
        middle = self.middle_out(middle + self.to_middle(coarse))
        return self.layers(fine + self.to_fine(middle)), self.two(line).mean((1, 2, 3)), line


def fastest_layout(model: Model) -> Model:
    """`model` with channels last in memory, which trains much faster on a CPU."""
    for parameter in model.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    return model
