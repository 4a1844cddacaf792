"""`hsbox train`."""

from typing import Any

import click

from hsbox.cli import train_layers, train_mask
from hsbox.errors import InputError


class _NeedsExtra(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            raise InputError(
                f"Training needs the package {error.name}.",
                'In the checkout, run `pip install ".[train]"`.',
            ) from error


@click.group(
    cls=_NeedsExtra,
    commands={
        "mask": train_mask.mask,
        "mask-paper": train_mask.paper_mask,
        "enhance": train_layers.enhance,
        "separate": train_layers.separate,
    },
)
def train() -> None:
    """Train or fine-tune a model, on a computer with PyTorch. A Pi only runs the result.

    Example: hsbox train mask --scenes scenes/ --calibration mask.npz --out mine.onnx
    """
