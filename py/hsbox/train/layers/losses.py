"""Losses for two layers that may come out in either order."""

import torch
from torch import Tensor
from torch.nn import functional

_LETTER_COLUMNS = 24
_BLANK_PIXELS = 20.0  # added to both sides of the ratio, so that a blank layer has one


def crossroad_l1(layers: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's loss: mean absolute error in the better of the two pairings. Also the truth in that pairing."""
    crossed = truth.flip(1)
    errors = torch.stack([(layers - pairing).abs().mean((1, 2, 3)) for pairing in (truth, crossed)])
    error, choice = errors.min(0)
    return error.mean(), torch.where(choice.bool()[:, None, None, None], crossed, truth)


def crossroad_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy in the better pairing: half over the whole strip, half letter by letter.

    Where it cannot be known which layer a letter is in, the second half rewards a clean guess over a blend of both.
    """
    first, second = logits.unbind(1)
    mean, half_difference = (truth[:, 0] + truth[:, 1]) / 2, (truth[:, 0] - truth[:, 1]) / 2
    # Cross-entropy is softplus(x) - x t, so only this product depends on the pairing, and only by its sign.
    agreement = ((first - second) * half_difference).mean(1, keepdim=True)
    padded = functional.pad(agreement, [_LETTER_COLUMNS - 4] * 2)  # so that the ends count as often as the middle
    by_letter = functional.avg_pool1d(padded, _LETTER_COLUMNS, 4)
    paired = (agreement.mean(2).abs().mean() + by_letter.abs().sum(2).mean() * 4 / logits.shape[3]) / 2
    return functional.softplus(logits).mean() - (((first + second) * mean).mean() + paired) / 2


def count_entropy(two: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of the logit that says there are two layers."""
    return functional.binary_cross_entropy_with_logits(two, (truth.amax((2, 3)).amin(1) > 0.5).float())


def overlap(layers: Tensor, truth: Tensor) -> Tensor:
    """Each sample's intersection over union at 0.5, averaged over its two layers, in the better pairing."""
    return _best_overlap((layers > 0.5).float(), (truth > 0.5).float(), 1e-6)


def crossroad_overlap(logits: Tensor, truth: Tensor) -> Tensor:
    """One less a smooth `overlap`. Unlike cross-entropy, it counts one hidden letter as much as the word over it."""
    return 1 - _best_overlap(logits.sigmoid(), truth, _BLANK_PIXELS).mean()


def _best_overlap(layers: Tensor, truth: Tensor, slack: float) -> Tensor:
    pairings = torch.stack([truth, truth.flip(1)])
    shared = (layers * pairings).sum((3, 4))
    either = layers.square().sum((2, 3)) + pairings.square().sum((3, 4)) - shared
    return ((shared + slack) / (either + slack)).mean(2).amax(0)


def letter_entropy(logits: Tensor, letters: Tensor) -> Tensor:
    """Cross-entropy of naming the letters in each column, over the strips whose letters are known."""
    entropy = functional.binary_cross_entropy_with_logits(logits, letters, reduction="none").sum(1).mean((1, 2))
    return (entropy * (letters.amax((1, 2, 3)) > 0)).mean()


def enhancement_loss(ink: Tensor, writing: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of there being writing within two cells, and of the ink where there is.

    The product of the two is the chance of ink. Kept apart, the first can be overruled by a verdict from the spectra.
    """
    cell = truth.shape[2] // writing.shape[2]
    nearby = functional.max_pool2d((functional.avg_pool2d(truth, cell) > 0.03).float(), 5, 1, 2)
    entropy = functional.avg_pool2d(functional.binary_cross_entropy_with_logits(ink, truth, reduction="none"), cell)
    return (entropy * (nearby + 0.1)).mean() + 0.15 * functional.binary_cross_entropy_with_logits(writing, nearby)
