"""What a training command was asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from torch import Tensor, nn

from hsbox.errors import InputError
from hsbox.train.layers.fonts import Fonts
from hsbox.train.loop import Progress, fit

Stage = Literal["enhance", "first", "adversarial", "plain"]


@dataclass(frozen=True)
class Plan:
    """Where the model goes, and how to train it. `steps` ends each stage early; `start` is a model to go on from."""

    out: Path
    fonts: Fonts
    steps: int | None = None
    seed: int = 0
    start: Path | None = None
    log: Callable[[str], None] = print

    def __post_init__(self) -> None:
        if self.out.exists() and not any(self._checkpoint(stage).exists() for stage in get_args(Stage)):
            raise InputError(f"{self.out} exists, with no checkpoint to resume.", "Choose another output file.")

    def run(
        self, stage: Stage, minutes: float, model: nn.Module, loss: Callable[[int, float], Tensor], **options: Any
    ) -> Progress:
        """Train one stage, or resume it from its checkpoint beside the model."""
        checkpoint = self._checkpoint(stage)
        self.log(f"Stage {stage}; its checkpoint is {checkpoint}.")
        return fit(model, loss, minutes=minutes, max_steps=self.steps, checkpoint=checkpoint, log=self.log, **options)

    def _checkpoint(self, stage: Stage) -> Path:
        return self.out.with_suffix(f".{stage}.npz")
