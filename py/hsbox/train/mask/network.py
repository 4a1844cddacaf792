"""The shipped network: least squares pooled over similar regions, steered by three small U-Nets.

It works on a few coefficients of each spectrum. The mask enters only through the algebra, so one set of weights
serves every mask. docs/reconstruction.md explains the method.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.physics.mask import WAVELENGTHS_NM
from hsbox.train.mask.algebra import (
    BLOCK_CELLS,
    from_blocks,
    from_cells,
    mix,
    pack,
    smooth,
    smooth_within,
    solve,
    spread,
    to_blocks,
    to_cells,
    to_grid,
    to_list,
    unpack,
)

BANDS = len(WAVELENGTHS_NM)
COEFFICIENTS = 16
_SHARP = 4  # coefficients that vary within a cell in their own right
_WIDTHS = (32, 40, 64, 80)  # channels at 1/2, 1/4, 1/8 and 1/16 of the frame's size
_REACH_BLOCKS = (3.0, 10.0, 6.0)  # for each stage, how far pooling reaches before training
_LIKENESS = 12  # dimensions in which blocks are compared
_PRIOR_TERMS = 24
_PACKED = COEFFICIENTS * (COEFFICIENTS + 1) // 2
_OUTPUTS = (4 * _SHARP, COEFFICIENTS, 4, 9, 1, 1, 1, 1)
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
        likeness, log_prior, vote, log_trust = to_list(self.head(features)).split([_LIKENESS, _PRIOR_TERMS, 1, 1], 2)
        colour = to_list(colour)
        kernel = self._kernel(likeness + 5 * colour @ self.colour_likeness, features)
        trust = 2 * log_trust.sigmoid()
        share = trust * (matrices[..., 0, :1].detach() + 1).sqrt()
        packed = pack(matrices, COEFFICIENTS)
        pooled = kernel @ torch.cat([packed * trust, sides * trust, colour * share, share], 2)
        matrix, side, colours, total = pooled.split([_PACKED, COEFFICIENTS, COEFFICIENTS, 1], 2)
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


class _Stage(nn.Module):
    """A U-Net with a pooled fit at its waist."""

    def __init__(self, reach_blocks: float, is_last: bool) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = _WIDTHS
        self.enter = _conv(9 * _SHARP + 2 * COEFFICIENTS + 17, half, 1)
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
        mean = coefficients.sum(2) / 4
        brightness = mean[:, :1].detach().clamp(min=0) + _DARK
        colour = (mean / brightness).clamp(-3, 3)
        block_colour = functional.avg_pool2d(mean, BLOCK_CELLS) / functional.avg_pool2d(brightness, BLOCK_CELLS)
        block_colour = block_colour.clamp(-3, 3)
        per_scale = (0.5 / scale).view(-1, 1, 1)

        misfit = residual * (evidence.variance + (0.03 * brightness.unsqueeze(2)).square()).rsqrt()
        inputs = [
            4 * (coefficients[:, :_SHARP] - mean[:, :_SHARP, None]).flatten(1, 2) / brightness.sqrt(),
            (evidence.whitened[:, :_SHARP] * (4 * residual / brightness.sqrt().unsqueeze(2))).flatten(1, 2),
            (evidence.whitened[:, _SHARP:] * (2 * residual / brightness.sqrt().unsqueeze(2))).sum(2),
            colour * per_scale,
            2 * mean[:, :_SHARP],
            (0.4 * misfit).tanh().flatten(1, 2),
            (4 * residual / (evidence.gain + 0.3)).flatten(1, 2),
            evidence.features,
            0.5 * brightness.log() + 1,
        ]
        half = self.enter(torch.cat(inputs, 1)).contiguous(memory_format=torch.channels_last)
        half = self.encode_half(half if estimate.fine is None else half + 0.5 * estimate.fine)
        quarter = self.encode_quarter(half)
        eighth = self.to_eighth(quarter) + self.colour_in(block_colour * per_scale)
        eighth = self.encode_eighth(eighth if estimate.coarse is None else eighth + 0.5 * estimate.coarse)
        eighth = eighth + 0.5 * _double(self.wide(eighth))

        matrices, sides = self._normal_equations(half, residual, coefficients[:, :1].detach(), evidence)
        eighth, change, pull = self.fit(eighth, block_colour, matrices, sides, scale)
        eighth = self.decode_eighth(eighth)
        change_gate, pull_gate, own, glare = self.colour_out(eighth).chunk(4, 1)
        recolour = ((0.7 + change_gate) * change + (0.3 + pull_gate) * pull + 0.2 * own) * scale.view(-1, 1, 1)

        quarter = self.decode_quarter(quarter + _double(self.to_quarter(eighth)))
        half = self.decode_half(half + _double(self.to_half(quarter)))
        sharp, soft, shading, logits, fade, blur, flatten, bleach = self.leave(half).contiguous().split(_OUTPUTS, 1)
        step = 0.1 * brightness.sqrt()
        recolour, nearby = (
            spread(torch.cat([recolour, block_colour], 1), 3 * logits + _nearness(logits)).squeeze(2).chunk(2, 1)
        )
        offset = functional.interpolate(glare, scale_factor=float(BLOCK_CELLS), mode="bilinear")
        smoothed = mix(mean, smooth_within(mean), (3 * blur - 0.5).sigmoid())
        level = smoothed[:, :1].clamp(min=0) + _DARK
        colour = mix((smoothed / level).clamp(-3, 3), nearby, (3 * bleach - 1).sigmoid()) + recolour * (1 + fade)
        cell = colour * level + (soft * step + 0.02 * offset) * scale.view(-1, 1, 1)
        kept = (1 - 3 * flatten).sigmoid()
        coefficients = torch.addcmul((cell - kept * mean).unsqueeze(2), kept.unsqueeze(2), coefficients)
        coefficients = torch.addcmul(coefficients, colour.unsqueeze(2), (2 * shading * step).unsqueeze(1))
        sharp = (sharp * step).reshape(coefficients[:, :_SHARP].shape)
        leading, trailing = coefficients.split([_SHARP, COEFFICIENTS - _SHARP], 1)
        return Estimate(torch.cat([leading + sharp, trailing], 1), half, eighth)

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


class MaskNetwork(nn.Module):
    """Frame, response and noise variance in; cube out. Rows and columns are multiples of 16.

    The frame and its variance are (batch, rows, columns); the response and the cube have the bands last.
    All are in the units of `hsbox.mask.reconstruct_units`.
    """

    basis: Tensor  # (coefficients, bands): orthogonal spectra with a mean square of 1, the first near grey
    scale: Tensor  # each coefficient's typical size in a spectrum of brightness 1

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("basis", torch.zeros(COEFFICIENTS, BANDS))
        self.register_buffer("scale", torch.ones(COEFFICIENTS))
        last = len(_REACH_BLOCKS) - 1
        self.stages = nn.ModuleList(_Stage(reach, index == last) for index, reach in enumerate(_REACH_BLOCKS))

    def learn_basis(self, spectra: Tensor) -> None:
        """Take the basis from the principal directions of `spectra`, (count, bands)."""
        energy, directions = torch.linalg.eigh(spectra.double().T @ spectra.double())
        energy, directions = energy.flip(0)[:COEFFICIENTS], directions.flip(1).T[:COEFFICIENTS]
        self.basis.copy_(directions * directions[0].sum().sign() * BANDS**0.5)
        self.scale.copy_((energy / energy[0]).clamp(min=1e-5).sqrt())

    def forward(self, frame: Tensor, response: Tensor, variance: Tensor) -> Tensor:
        coefficients = from_cells(self.estimates(frame, response, variance)[-1])
        return coefficients.permute(0, 2, 3, 1) @ self.basis

    def estimates(self, frame: Tensor, response: Tensor, variance: Tensor) -> list[Tensor]:
        """The coefficients after each stage, as cells."""
        with torch.no_grad():
            first, evidence = self._first_fit(frame, response, variance)
        estimate, results = Estimate(first), []
        for stage in self.stages:
            estimate = stage(estimate, evidence, self.scale)
            results.append(estimate.coefficients)
        return results

    def project(self, spectra: Tensor) -> Tensor:
        """Products of the basis with (batch, rows, columns, bands), as cells."""
        return to_cells((spectra @ self.basis.T).permute(0, 3, 1, 2))

    def _first_fit(self, frame: Tensor, response: Tensor, variance: Tensor) -> tuple[Tensor, Evidence]:
        """Fit a colour to each neighbourhood and a brightness to each pixel, in turn. Nothing here is learnt."""
        frame, variance = to_cells(frame.unsqueeze(1)), to_cells(variance.unsqueeze(1))
        response, scale = self.project(response), self.scale.view(-1, 1, 1, 1)
        gain, blocks = response[:, :1], to_blocks(response * scale)
        grid, identity = frame[:, :, 0, ::BLOCK_CELLS, ::BLOCK_CELLS], torch.eye(COEFFICIENTS).to(frame)

        def pooled(values: Tensor) -> Tensor:
            return to_list(smooth(to_grid(values.flatten(2), grid))).reshape(values.shape)

        def brightness_under(predicted: Tensor) -> Tensor:
            sums = smooth(from_cells(torch.cat([predicted * frame, predicted * predicted], 1)))
            return to_cells(sums[:, :1] / (sums[:, 1:] + 1e-3))

        brightness = brightness_under(gain)
        brightness = to_cells(smooth(from_cells(brightness)))
        for misfit in (0.3, 0.12):
            amplitude = brightness.clamp(min=0) + 0.01
            weight = amplitude / (variance + (misfit * amplitude).square() * (gain.square() + 0.3))
            matrices = pooled((blocks * to_blocks(weight * amplitude)) @ blocks.transpose(2, 3))
            sides = pooled(to_blocks(weight * (frame - amplitude * gain)) @ blocks.transpose(2, 3))
            change = solve(matrices + 0.5 * identity, sides.transpose(2, 3), COEFFICIENTS).squeeze(3)
            colour = to_grid(change.clamp(-8, 8) * self.scale + identity[0], grid)
            colour = functional.interpolate(colour, scale_factor=float(BLOCK_CELLS), mode="bilinear").unsqueeze(2)
            colour = colour / colour[:, :1].clamp(min=0.3)
            brightness = brightness_under((response * colour).sum(1, keepdim=True))

        gram = pooled(blocks @ blocks.transpose(2, 3)) / (4 * BLOCK_CELLS**2)
        inverse = solve(gram + (0.003 * gram[..., :1, :1] + 1e-5) * identity, identity.expand_as(gram), COEFFICIENTS, COEFFICIENTS)
        noisiness = (((inverse @ gram) * inverse).sum(3, keepdim=True) + 0.01).sqrt()
        whitened = from_blocks((inverse / noisiness) @ blocks, frame)
        noisiness = functional.interpolate(to_grid(noisiness[:, :, :_SHARP, 0], grid), scale_factor=float(BLOCK_CELLS))
        features = torch.cat([gain - 1, 0.25 * (variance + 1e-7).log() + 2], 1).flatten(1, 2)
        features = torch.cat([features, noisiness.log() - 1], 1)
        return colour * brightness, Evidence(frame, variance, response, blocks, whitened, gain, features)
