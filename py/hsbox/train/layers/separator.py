"""Training the separator: first on its errors alone, then against the paper's critic and discriminators."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from hsbox.layers.enhance.geometry import STRIP_ROWS
from hsbox.train.export import export_onnx, load_onnx_weights
from hsbox.train.layers import losses
from hsbox.train.layers.adversaries import Adversaries, paper_optimiser
from hsbox.train.layers.networks import LINE_CHANNELS, Separator, fastest_layout
from hsbox.train.layers.pairs import ALPHABET, Strips, make_batches, strip_batches
from hsbox.train.layers.plan import Plan
from hsbox.train.loop import Progress

Validator = Callable[[nn.Module], str]

_FIRST_RATE = 2.5e-3
_PAPER_RATE = 1e-4
_COUNT_WEIGHT = 0.04
_LETTER_WEIGHT = 0.05
_OVERLAP_WEIGHT = 0.4
_ADVERSARIAL_WEIGHT = 0.001
_VALIDATION_BATCHES = 6


def train_separator(
    plan: Plan, minutes: float, paper_minutes: float, adversarial: bool = True, bfloat16: bool = False
) -> tuple[Separator, Progress]:
    """Run both stages and write the model to `plan.out`. The progress returned is the second stage's.

    Args:
        minutes: for the first stage, which uses cross-entropy and SOAP to save time. 0 leaves the paper's method alone.
        paper_minutes: for the second, with the paper's losses, optimiser and schedule.
        adversarial: False gives the second stage the crossroad L1 loss only, for comparison.
        bfloat16: run the first stage's convolutions in 16 bits.
    """
    torch.manual_seed(plan.seed)
    separator = fastest_layout(Separator())
    if plan.start is not None:
        load_onnx_weights(separator, plan.start)
    held_back = make_batches(np.random.default_rng([plan.seed, 0, 1]), plan.fonts, _VALIDATION_BATCHES)
    validate = functools.partial(_validate, held_back)
    if minutes:
        _first_stage(separator, plan, minutes, bfloat16, validate)
    progress = _paper_stage(separator, plan, paper_minutes, adversarial, validate)
    axes = {"strip": {3: "columns"}, "layers": {3: "columns"}}
    export_onnx(separator, {"strip": torch.zeros(1, 1, STRIP_ROWS, 64)}, ["layers", "two"], plan.out, axes)
    return separator, progress


def _first_stage(separator: Separator, plan: Plan, minutes: float, bfloat16: bool, validate: Validator) -> None:
    """A head that names the letters trains along, because that speeds up learning, and is then dropped."""
    reader = nn.Conv2d(LINE_CHANNELS, len(ALPHABET), 1)
    nn.init.constant_(reader.get_parameter("bias"), -4)
    batch = strip_batches(plan.fonts, plan.seed)

    def loss(step: int, fraction: float) -> Tensor:
        strips, truth, letters = map(torch.from_numpy, batch(step))
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            layers, two, features = (output.float() for output in separator.with_features(strips))
        reading = _LETTER_WEIGHT * (1 - fraction) ** 2 * losses.letter_entropy(reader(features), letters)
        error = losses.crossroad_entropy(layers, truth) + _OVERLAP_WEIGHT * losses.crossroad_overlap(layers, truth)
        return error + _COUNT_WEIGHT * losses.count_entropy(two, truth) + reading

    plan.run("first", minutes, nn.ModuleList([separator, reader]), loss, rate=_FIRST_RATE, validate=validate)


def _paper_stage(separator: Separator, plan: Plan, minutes: float, adversarial: bool, validate: Validator) -> Progress:
    adversaries = Adversaries()
    batch = strip_batches(plan.fonts, plan.seed + 1)

    def loss(step: int, fraction: float) -> Tensor:
        strips, truth, _ = map(torch.from_numpy, batch(step))
        logits, two = separator(strips)
        layers = logits.sigmoid()
        error, paired = losses.crossroad_l1(layers, truth)
        error = error + _COUNT_WEIGHT * losses.count_entropy(two, truth)
        if not adversarial:
            return error
        adversaries.learn(strips, layers.detach(), paired)
        return error + _ADVERSARIAL_WEIGHT * adversaries.disbelief(strips, layers)

    return plan.run(
        "adversarial" if adversarial else "plain",
        minutes,
        nn.ModuleList([separator, adversaries]),
        loss,
        rate=_PAPER_RATE,
        optimiser=paper_optimiser(separator, _PAPER_RATE),
        schedule=lambda fraction: 1.0 if fraction < 0.5 else 0.1,
        validate=validate,
    )


@torch.no_grad()
def _validate(batches: list[Strips], trained: nn.Module) -> str:
    separator = trained.get_submodule("0")
    scores = [
        losses.overlap(separator(torch.from_numpy(strips))[0].sigmoid(), torch.from_numpy(truth))
        for strips, truth, _ in batches
    ]
    return f"IoU {torch.cat(scores).mean():.3f}"
