"""Training the network that denoises and super-resolves one layer."""

import torch
from torch import Tensor, nn

from hsbox.train.export import export_onnx, load_onnx_weights
from hsbox.train.layers.losses import enhancement_loss
from hsbox.train.layers.networks import Enhancer, fastest_layout
from hsbox.train.layers.patches import patch_batch
from hsbox.train.layers.plan import Plan
from hsbox.train.loop import Progress

_RATE = 3e-3
_VALIDATION_BATCHES = 16


def train_enhancer(plan: Plan, minutes: float) -> tuple[Enhancer, Progress]:
    """Train on synthetic scans, and write the model to `plan.out`."""
    torch.manual_seed(plan.seed)
    enhancer = fastest_layout(Enhancer())
    if plan.start is not None:
        load_onnx_weights(enhancer, plan.start)

    def loss(step: int, fraction: float) -> Tensor:
        planes, truth = map(torch.from_numpy, patch_batch(plan.fonts, plan.seed, step))
        ink, writing = enhancer(planes)
        return enhancement_loss(ink, writing, truth)

    progress = plan.run("enhance", minutes, enhancer, loss, rate=_RATE, validate=lambda model: _validate(model, plan))
    axes = {"planes": {2: "rows", 3: "columns"}, "ink": {2: "y", 3: "x"}, "writing": {2: "down", 3: "across"}}
    export_onnx(enhancer, {"planes": torch.zeros(1, 2, 20, 80)}, ["ink", "writing"], plan.out, axes)
    return enhancer, progress


@torch.no_grad()
def _validate(enhancer: nn.Module, plan: Plan) -> str:
    batches = (patch_batch(plan.fonts, plan.seed + 1, step) for step in range(_VALIDATION_BATCHES))
    errors = [
        (enhancer(torch.from_numpy(planes))[0].sigmoid() - torch.from_numpy(truth)).square().mean()
        for planes, truth in batches
    ]
    return f"squared error {torch.stack(errors).mean():.4f}"
