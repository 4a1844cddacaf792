"""The shipped network: least squares pooled over similar regions, steered by three small U-Nets.

It works on a few coefficients of each spectrum. The mask enters only through the algebra, so one set of weights
serves every mask. docs/reconstruction.md explains the method.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.physics.mask import WAVELENGTHS_NM
from hsbox.train.mask.algebra import (
    BLOCK_CELLS,
    from_blocks,
    from_cells,
    smooth,
    solve,
    to_blocks,
    to_cells,
    to_grid,
    to_list,
)
from hsbox.train.mask.stage import COEFFICIENTS, SHARP, Estimate, Evidence, Stage

BANDS = len(WAVELENGTHS_NM)
_REACH_BLOCKS = (3.0, 10.0, 6.0)  # for each stage, how far pooling reaches before training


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
        self.stages = nn.ModuleList(Stage(reach, index == last) for index, reach in enumerate(_REACH_BLOCKS))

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

        # Whitening by the local mask makes the back-projected residual mean the same under every mask.
        gram = pooled(blocks @ blocks.transpose(2, 3)) / (4 * BLOCK_CELLS**2)
        inverse = solve(
            gram + (0.003 * gram[..., :1, :1] + 1e-5) * identity, identity.expand_as(gram), COEFFICIENTS, COEFFICIENTS
        )
        noisiness = (((inverse @ gram) * inverse).sum(3, keepdim=True) + 0.01).sqrt()
        whitened = from_blocks((inverse / noisiness) @ blocks, frame)
        noisiness = functional.interpolate(to_grid(noisiness[:, :, :SHARP, 0], grid), scale_factor=float(BLOCK_CELLS))
        features = torch.cat([gain - 1, 0.25 * (variance + 1e-7).log() + 2], 1).flatten(1, 2)
        features = torch.cat([features, noisiness.log() - 1], 1)
        return colour * brightness, Evidence(frame, variance, response, blocks, whitened, gain, features)
