"""The paper's own network and loss (Zhao et al., CVPR 2019, Fig. 7 and Eq. 8), for one fixed mask.

The paper's text gives no channel counts, number of epochs or starting betas; those here are ours.
"""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.physics.mask import WAVELENGTHS_NM

RATE = 1e-4
EPOCHS = 10
_STEADY_EPOCHS = 5
_SLOPE_WEIGHT = 0.1  # beta 2 at the start; beta 1 is 1
_DECAY_WEIGHT = 1e-8
_WIDTHS = (32, 64, 96, 128, 192)


def _layer(inputs: int, outputs: int, size: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs))


class _Bottleneck(nn.Module):
    """ResNet's bottleneck, with a projection on the shortcut."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        narrow = outputs // 2
        self.body = nn.Sequential(
            _layer(inputs, narrow, 1), nn.ReLU(), _layer(narrow, narrow), nn.ReLU(), _layer(narrow, outputs, 1)
        )
        self.shortcut = _layer(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.body(features) + self.shortcut(features))


class PaperNetwork(nn.Module):
    """Frame (batch, rows, columns) in, cube out: four max poolings down, then bilinear steps up with skips."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_layer(inputs, outputs), nn.ReLU(), _layer(outputs, outputs), nn.ReLU())
            for inputs, outputs in itertools.pairwise((1, *_WIDTHS))
        )
        self.up = nn.ModuleList(_Bottleneck(deep + skip, skip) for deep, skip in itertools.pairwise(_WIDTHS[::-1]))
        self.bands = nn.Conv2d(_WIDTHS[0], len(WAVELENGTHS_NM), 1)

    def forward(self, frame: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for layers in self.down:
            skips.append(layers(functional.max_pool2d(skips[-1], 2) if skips else frame.unsqueeze(1)))
        features = skips.pop()
        for bottleneck in self.up:
            doubled = functional.interpolate(features, scale_factor=2.0, mode="bilinear")
            features = bottleneck(torch.cat([doubled, skips.pop()], 1))
        cube: Tensor = self.bands(features).permute(0, 2, 3, 1)
        return cube


def _late_epochs(fraction: float) -> int:
    """0 in the first five epochs, 1 in the sixth, and so on. An epoch is a tenth of the run."""
    return max(0, int(fraction * EPOCHS) + 1 - _STEADY_EPOCHS)


def paper_schedule(fraction: float) -> float:
    """From the sixth epoch on, each has a third of the last one's learning rate."""
    return float(3.0 ** -_late_epochs(fraction))


def paper_loss(network: nn.Module, predicted: Tensor, cube: Tensor, fraction: float) -> Tensor:
    """Eq. 8: squared error, squared error of the slope along wavelength, and weight decay."""
    error = predicted - cube
    slope_weight: float = _SLOPE_WEIGHT * 1.1 ** _late_epochs(fraction)
    decay = torch.stack([weight.square().sum() for weight in network.parameters() if weight.ndim > 1]).sum()
    return error.square().mean() + slope_weight * error.diff(dim=-1).square().mean() + _DECAY_WEIGHT / 2 * decay
