"""The separation critic and the two Markovian discriminators (Zou et al. 2020), as the paper's Appendix B uses them."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from hsbox.train.layers.networks import fastest_layout

_RATE = 1e-3  # they start from nothing, against a generator that is already trained


def paper_optimiser(model: nn.Module, rate: float) -> torch.optim.Optimizer:
    """AdamW with the paper's betas."""
    return torch.optim.AdamW(model.parameters(), rate, betas=(0.5, 0.999))


class Adversaries(nn.Module):
    """The critic tells a clean pair of layers from a mixed one. A discriminator tells a real layer from a drawn one."""

    def __init__(self) -> None:
        super().__init__()
        self.critic = _patch_judge(layers=4)
        self.discriminators = nn.ModuleList([_patch_judge(layers=3), _patch_judge(layers=3)])
        self._optimiser = paper_optimiser(self, _RATE)
        self.requires_grad_(False)

    def learn(self, strips: Tensor, layers: Tensor, truth: Tensor) -> None:
        """Take one step towards telling `truth` from the generator's `layers`, and from blends of the true layers."""
        self.requires_grad_(True)
        blended = truth.lerp(truth.flip(1), 0.15 + 0.35 * torch.rand(len(truth), 1, 1, 1))
        loss = _entropy(self._scores(strips, truth), real=True) + _entropy(self._scores(strips, layers), real=False)
        torch.autograd.backward(loss + _entropy([self._criticise(blended)], real=False))
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.requires_grad_(False)

    def disbelief(self, strips: Tensor, layers: Tensor) -> Tensor:
        """The generator's adversarial loss: how little all three take `layers` for real."""
        return _entropy(self._scores(strips, layers), real=True)

    def _scores(self, strips: Tensor, layers: Tensor) -> list[Tensor]:
        beside_input = (torch.cat([strips, layer], 1) for layer in layers.chunk(2, 1))
        patches = [judge(planes) for judge, planes in zip(self.discriminators, beside_input, strict=True)]
        return [self._criticise(layers), *patches]

    def _criticise(self, layers: Tensor) -> Tensor:
        """As in the paper, the critic looks at half the generator's resolution."""
        scores: Tensor = self.critic(functional.avg_pool2d(layers, 2))
        return scores


def _patch_judge(layers: int) -> nn.Module:
    """A fully convolutional network that gives each patch of two planes a logit of being real."""
    widths = [2, 12, 24, 48][:layers]
    stages: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        stages += [nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)]
    return fastest_layout(nn.Sequential(*stages, nn.Conv2d(widths[-1], 1, 3, padding=1)))


def _entropy(scores: list[Tensor], real: bool) -> Tensor:
    return torch.stack([functional.softplus(-logits if real else logits).mean() for logits in scores]).sum()
