"""One stage of the shipped network: a U-Net that steers a least-squares fit pooled over similar regions."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.train.mask.algebra import (
    BLOCK_CELLS,
    mix,
    pack,
    smooth_within,
    solve,
    spread,
    to_blocks,
    to_grid,
    to_list,
    unpack,
)

COEFFICIENTS = 16
SHARP = 4  # coefficients that vary within a cell in their own right
_WIDTHS = (32, 40, 64, 80)  # channels at 1/2, 1/4, 1/8 and 1/16 of the frame's size
_LIKENESS = 12  # dimensions in which blocks are compared
_PRIOR_TERMS = 24
_PACKED = COEFFICIENTS * (COEFFICIENTS + 1) // 2
_OUTPUTS = (4 * SHARP, COEFFICIENTS, 4, 9, 1, 1, 1, 1)
_DARK = 0.03  # below this brightness, colour fades out of the features


class Evidence(NamedTuple):
    """What the stages know of one frame, as cells unless named otherwise."""

    frame: Tensor
    variance: Tensor
    response: Tensor
    block_response: Tensor
    whitened: Tensor  # times a residual, this points at each coefficient's error, with unit noise
    gain: Tensor  # the response to grey
    features: Tensor


class Estimate(NamedTuple):
    """What one stage hands to the next."""

    coefficients: Tensor
    fine: Tensor | None = None
    coarse: Tensor | None = None


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.0) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2)
    nn.init.normal_(layer.weight, std=gain / (inputs * size**2) ** 0.5)
    assert layer.bias is not None
    nn.init.zeros_(layer.bias)
    return layer


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width, gain=1.4), _conv(width, width, 1, gain=0.3)

    def forward(self, features: Tensor) -> Tensor:
        refined: Tensor = features + self.second(self.first(features).relu_())
        return refined


def _double(grid: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(grid, scale_factor=2.0, mode="bilinear")
    return doubled


class _PooledFit(nn.Module):
    """For each block, the change of colour that best explains the residual over all blocks that look like it."""

    def __init__(self, width: int, reach_blocks: float) -> None:
        super().__init__()
        self.head = _conv(width, _LIKENESS + _PRIOR_TERMS + 2, 1, gain=0.1)
        self.colour_likeness = nn.Parameter(torch.eye(COEFFICIENTS, _LIKENESS))
        self.prior_terms = nn.Parameter(torch.eye(_PRIOR_TERMS, COEFFICIENTS))
        self.prior_terms.data[COEFFICIENTS:].normal_(std=0.1)
        self.log_reach = nn.Parameter(torch.tensor([reach_blocks]).log())
        self.merge = _conv(3 * COEFFICIENTS + 1, width, 1, gain=0.5)
        self.context = nn.Linear(width, width)

    def forward(
        self, features: Tensor, colour: Tensor, matrices: Tensor, sides: Tensor, scale: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the features with the findings, the fitted change of colour, and the way to the pool's colour."""
        head = to_list(self.head(features))
        likeness, log_prior, vote, log_trust = torch.split(head, [_LIKENESS, _PRIOR_TERMS, 1, 1], 2)
        colour = to_list(colour)
        kernel = self._kernel(likeness + 5 * colour @ self.colour_likeness, features)
        trust = 2 * log_trust.sigmoid()
        share = trust * (matrices[..., 0, :1].detach() + 1).sqrt()
        packed = pack(matrices, COEFFICIENTS)
        pooled = kernel @ torch.cat([packed * trust, sides * trust, colour * share, share], 2)
        matrix, side, colours, total = torch.split(pooled, [_PACKED, COEFFICIENTS, COEFFICIENTS, 1], 2)
        matrix = unpack(matrix, COEFFICIENTS)
        terms = (self.prior_terms[:, :, None] * self.prior_terms[:, None, :]).flatten(1)
        prior = (2 + log_prior.clamp(-5, 6)).exp() @ terms + 0.1 * torch.eye(COEFFICIENTS).to(terms).flatten()
        # A slightly heavier diagonal keeps rounding from making a poor mask's equations singular.
        system = (matrix + prior).reshape(matrices.shape) * (1 + 2e-5 * torch.eye(COEFFICIENTS).to(terms))
        change = solve(system, side.unsqueeze(3), COEFFICIENTS).squeeze(3).clamp(-8, 8)
        pull = (colours / (total + 1e-6) - colour) / scale
        # Certainty tells a change that is small for want of evidence from one that is truly small.
        certainty = (matrix[..., :: COEFFICIENTS + 1] / prior[..., :: COEFFICIENTS + 1] + 0.1).log()
        findings = torch.cat([4 * change, 4 * pull, 0.3 * certainty, 0.2 * (total + 1).log()], 2)
        features = features + self.merge(to_grid(findings, features))
        # Glare and the lamp's colour are common to the whole tile.
        summary = (4 * vote).transpose(1, 2).softmax(2) @ to_list(features).relu()
        features = features + 0.3 * to_grid(self.context(summary), features[..., :1, :1])
        return features, to_grid(change, features), to_grid(pull, features)

    def _kernel(self, likeness: Tensor, grid: Tensor) -> Tensor:
        """A Gaussian of the distance between every two blocks, in looks and in place."""
        ones = torch.ones_like(grid[:, :1])
        place = to_list(torch.cat([ones.cumsum(2), ones.cumsum(3)], 1)) / self.log_reach.exp()
        points = torch.cat([likeness, place], 2)
        points = points - points.mean(1, keepdim=True)
        square, one = points.square().sum(2, keepdim=True), torch.ones_like(points[..., :1])
        distance = torch.cat([points, square, one], 2) @ torch.cat([2 * points, -one, -square], 2).transpose(1, 2)
        return distance.clamp(-30, 0).exp()


class _View(NamedTuple):
    """An estimate, with its mean, brightness and colour in each cell, and its colour in each block."""

    coefficients: Tensor
    mean: Tensor
    brightness: Tensor
    colour: Tensor
    block_colour: Tensor
    scale: Tensor

    @classmethod
    def of(cls, coefficients: Tensor, scale: Tensor) -> "_View":
        mean = coefficients.sum(2) / 4
        brightness = mean[:, :1].detach().clamp(min=0) + _DARK
        block_colour = functional.avg_pool2d(mean, BLOCK_CELLS) / functional.avg_pool2d(brightness, BLOCK_CELLS)
        colours = (mean / brightness).clamp(-3, 3), block_colour.clamp(-3, 3)
        return cls(coefficients, mean, brightness, *colours, scale.view(-1, 1, 1))


def _inputs(view: _View, residual: Tensor, evidence: Evidence) -> Tensor:
    """What a U-Net sees of each cell. The factors bring each channel near a size of 1."""
    root = view.brightness.sqrt()
    misfit = residual * (evidence.variance + (0.03 * view.brightness.unsqueeze(2)).square()).rsqrt()
    relative = residual / root.unsqueeze(2)
    inputs = [
        4 * (view.coefficients[:, :SHARP] - view.mean[:, :SHARP, None]).flatten(1, 2) / root,
        (evidence.whitened[:, :SHARP] * (4 * relative)).flatten(1, 2),
        (evidence.whitened[:, SHARP:] * (2 * relative)).sum(2),
        view.colour * (0.5 / view.scale),
        2 * view.mean[:, :SHARP],
        (0.4 * misfit).tanh().flatten(1, 2),
        (4 * residual / (evidence.gain + 0.3)).flatten(1, 2),
        evidence.features,
        0.5 * view.brightness.log() + 1,
    ]
    # Stages multiply their findings, so without bounds a shot unlike any in training could run away.
    return torch.cat(inputs, 1).clamp(-8, 8)


def _updated(view: _View, outputs: Tensor, recolour: Tensor, glare: Tensor) -> Tensor:
    """The next coefficients, from a U-Net's outputs for each cell and each block's change of colour and glare."""
    sharp, soft, shading, logits, fade, blur, flatten, bleach = torch.split(outputs, list(_OUTPUTS), 1)
    per_cell = spread(torch.cat([recolour, view.block_colour], 1), 3 * logits + _nearness(logits))
    recolour, nearby = per_cell.squeeze(2).chunk(2, 1)
    glare = functional.interpolate(glare, scale_factor=float(BLOCK_CELLS), mode="bilinear")
    step = 0.1 * view.brightness.sqrt()

    # Gates take the noise out, since a small network is slow to learn to subtract it.
    smoothed = mix(view.mean, smooth_within(view.mean), (3 * blur - 0.5).sigmoid())
    level = smoothed[:, :1].clamp(min=0) + _DARK
    colour = mix((smoothed / level).clamp(-3, 3), nearby, (3 * bleach - 1).sigmoid())
    colour = colour + (recolour * (1 + fade)).clamp(-2, 2)
    cell = colour * level + (soft * step + 0.02 * glare) * view.scale

    kept = (1 - 3 * flatten).sigmoid()
    pixels = torch.addcmul((cell - kept * view.mean).unsqueeze(2), kept.unsqueeze(2), view.coefficients)
    pixels = torch.addcmul(pixels, colour.unsqueeze(2), (2 * shading.clamp(-12, 12) * step).unsqueeze(1))
    leading, trailing = torch.split(pixels, [SHARP, COEFFICIENTS - SHARP], 1)
    return torch.cat([leading + (sharp * step).reshape(leading.shape), trailing], 1)


class Stage(nn.Module):
    """A U-Net with a pooled fit at its waist."""

    def __init__(self, reach_blocks: float, is_last: bool) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = _WIDTHS
        self.enter = _conv(9 * SHARP + 2 * COEFFICIENTS + 17, half, 1)
        self.encode_half = _Residual(half)
        self.weigh = _conv(half, 4, 1, gain=0.1)
        self.encode_quarter = nn.Sequential(_conv(half, quarter, 2, 2), _Residual(quarter))
        self.to_eighth, self.encode_eighth = _conv(quarter, eighth, 2, 2), _Residual(eighth)
        self.colour_in = _conv(COEFFICIENTS, eighth, 1, gain=0.5)
        self.wide = nn.Sequential(_conv(eighth, sixteenth, 2, 2), _Residual(sixteenth), _conv(sixteenth, eighth, 1))
        self.fit = _PooledFit(eighth, reach_blocks)
        self.decode_eighth = nn.Sequential(_Residual(eighth), _Residual(eighth))
        self.colour_out = _conv(eighth, 4 * COEFFICIENTS, 1, gain=0.01)
        self.to_quarter, self.decode_quarter = _conv(eighth, quarter, 1, gain=0.5), _Residual(quarter)
        self.to_half = _conv(quarter, half, 1, gain=0.5)
        self.decode_half = nn.Sequential(*[_Residual(half) for _ in range(1 + is_last)])
        self.leave = _conv(half, sum(_OUTPUTS), 1, gain=0.01)

    def forward(self, estimate: Estimate, evidence: Evidence, scale: Tensor) -> Estimate:
        coefficients = estimate.coefficients
        residual = evidence.frame - (evidence.response * coefficients).sum(1, keepdim=True)
        view = _View.of(coefficients, scale)
        half = self.enter(_inputs(view, residual, evidence)).contiguous(memory_format=torch.channels_last)
        half = self.encode_half(half if estimate.fine is None else half + 0.5 * estimate.fine)
        quarter = self.encode_quarter(half)
        eighth = self.to_eighth(quarter) + self.colour_in(0.5 * view.block_colour / view.scale)
        eighth = self.encode_eighth(eighth if estimate.coarse is None else eighth + 0.5 * estimate.coarse)
        eighth = eighth + 0.5 * _double(self.wide(eighth))

        matrices, sides = self._normal_equations(half, residual, coefficients[:, :1].detach(), evidence)
        eighth, change, pull = self.fit(eighth, view.block_colour, matrices, sides, scale)
        eighth = self.decode_eighth(eighth)
        change_gate, pull_gate, own, glare = self.colour_out(eighth).chunk(4, 1)
        recolour = ((0.7 + change_gate) * change + (0.3 + pull_gate) * pull + 0.2 * own) * view.scale

        quarter = self.decode_quarter(quarter + _double(self.to_quarter(eighth)))
        half = self.decode_half(half + _double(self.to_half(quarter)))
        return Estimate(_updated(view, self.leave(half).contiguous(), recolour, glare), half, eighth)

    def _normal_equations(
        self, features: Tensor, residual: Tensor, brightness: Tensor, evidence: Evidence
    ) -> tuple[Tensor, Tensor]:
        """Each block's weighted equations for: residual = brightness x response . change of colour."""
        brightness = brightness.clamp(min=0) + _DARK
        doubt = (2 * self.weigh(features).contiguous().clamp(-3, 3) - 7).exp().unsqueeze(1)
        weight = brightness / (evidence.variance + doubt * (brightness * evidence.gain).square() + 1e-6)
        weighted = evidence.block_response * to_blocks(weight * brightness)
        matrices = weighted @ evidence.block_response.transpose(2, 3)
        return matrices, (to_blocks(weight * residual) @ evidence.block_response.transpose(2, 3)).squeeze(2)


def _nearness(like: Tensor) -> Tensor:
    """Logits that make `spread` a smooth interpolation."""
    within = (torch.arange(BLOCK_CELLS) + 0.5) / BLOCK_CELLS - 0.5
    along = -2 * (within - torch.arange(-1, 2)[:, None]).square()
    one_block = (along[:, None, :, None] + along[None, :, None, :]).reshape(1, 9, BLOCK_CELLS, BLOCK_CELLS)
    return one_block.to(like).repeat(1, 1, like.shape[2] // BLOCK_CELLS, like.shape[3] // BLOCK_CELLS)
