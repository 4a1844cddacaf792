"""The training loop that all models share: it runs for a set time, and resumes from its checkpoint."""

import copy
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hsbox.errors import InputError, require_known_version
from hsbox.files import replacing
from hsbox.train.soap import Soap

CHECKPOINT_VERSION = 1
_WARM_UP_STEPS = 60


@dataclass
class Progress:
    """How far a training run has come, over all its sittings."""

    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


def hold_then_fall(fraction: float) -> float:
    """The share of the full learning rate at this fraction of the run."""
    return min(1.0, 0.01 + (1 - fraction) / 0.75)


def choose_device(name: str) -> str:
    """The device for "auto", "cpu" or "cuda"."""
    if name == "cpu" or torch.cuda.is_available():
        return "cpu" if name == "cpu" else "cuda"
    if name == "cuda":
        raise InputError("PyTorch finds no CUDA GPU.", "Train on the CPU, or install a CUDA build of PyTorch.")
    return "cpu"


def fit(
    model: nn.Module,
    loss_of_step: Callable[[int, float], Tensor],
    *,
    minutes: float,
    checkpoint: Path,
    rate: float = 3e-3,
    validate: Callable[[nn.Module], str] | None = None,
    log: Callable[[str], None] = print,
    optimiser: torch.optim.Optimizer | None = None,
    schedule: Callable[[float], float] = hold_then_fall,
    max_steps: int | None = None,
    report_seconds: float = 180.0,
) -> Progress:
    """Train `model` until `minutes` have passed in all, or `max_steps`; leave it with its averaged weights.

    Args:
        loss_of_step: draws a batch and returns its loss, given the step and the fraction of the run that is done.
        checkpoint: written at every report; if it exists, training goes on from it.
        validate: describes the quality of the averaged model, for each report.
        optimiser: SOAP if not given. Its learning rate is set to `rate` x `schedule(fraction)`.
    """
    torch.set_flush_denormal(True)
    optimiser = optimiser or Soap(model.parameters(), rate)
    average = copy.deepcopy(model).requires_grad_(False).eval()
    progress = load_checkpoint(checkpoint, model, average, optimiser) if checkpoint.exists() else Progress()
    began, cpu_began = time.monotonic() - progress.seconds, time.process_time() - progress.cpu_seconds
    reported, losses = progress.seconds, []
    model.train()
    while (fraction := _fraction(progress, minutes, max_steps)) < 1:
        for group in optimiser.param_groups:
            group["lr"] = rate * schedule(fraction) * min(1.0, (progress.steps + 1) / _WARM_UP_STEPS)
        loss = loss_of_step(progress.steps, fraction)
        if _descend(model, optimiser, loss):
            losses.append(loss.item())
            _blend(average, model, max(0.003, 8 / (progress.steps + 8)))
        progress = Progress(progress.steps + 1, time.monotonic() - began, time.process_time() - cpu_began)
        if progress.seconds - reported > report_seconds or _fraction(progress, minutes, max_steps) >= 1:
            _save_checkpoint(checkpoint, model, average, optimiser, progress)
            quality = f", {validate(average)}" if validate else ""
            mean = sum(losses) / len(losses) if losses else float("nan")
            log(f"{progress.seconds / 60:.1f} min, step {progress.steps}, loss {mean:.5f}{quality}")
            reported, losses = progress.seconds, []
    model.load_state_dict(average.state_dict())
    model.eval()
    return progress


def _fraction(progress: Progress, minutes: float, max_steps: int | None) -> float:
    return max(progress.seconds / (60 * minutes), progress.steps / max_steps if max_steps else 0.0)


def _descend(model: nn.Module, optimiser: torch.optim.Optimizer, loss: Tensor) -> bool:
    """Take one step, unless the gradient is not finite: one bad batch must not spoil hours of work."""
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    if not nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
        return False
    optimiser.step()
    return True


@torch.no_grad()
def _blend(average: nn.Module, model: nn.Module, share: float) -> None:
    for mean, weight in zip(average.parameters(), model.parameters(), strict=True):
        mean.lerp_(weight, share)
    for kept, buffer in zip(average.buffers(), model.buffers(), strict=True):
        kept.copy_(buffer)


def _save_checkpoint(
    path: Path, model: nn.Module, average: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress
) -> None:
    groups = {"model": model.state_dict(), "average": average.state_dict()}
    groups |= {f"optimiser{index}": state for index, state in optimiser.state_dict()["state"].items()}
    arrays = {
        f"{group}/{name}": torch.as_tensor(value).cpu().numpy()
        for group, values in groups.items()
        for name, value in values.items()
    }
    arrays["version"] = np.array(CHECKPOINT_VERSION)
    arrays["progress"] = np.array([progress.steps, progress.seconds, progress.cpu_seconds])
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def load_checkpoint(
    path: Path, model: nn.Module, average: nn.Module, optimiser: torch.optim.Optimizer | None = None
) -> Progress:
    """Restore the weights, their running average and the optimiser from a checkpoint."""
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        require_known_version(path, int(arrays.pop("version")), CHECKPOINT_VERSION)
        steps, seconds, cpu_seconds = arrays.pop("progress")
        groups: dict[str, dict[str, Tensor]] = {}
        for key, value in arrays.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = torch.from_numpy(value)
        model.load_state_dict(groups.pop("model"))
        average.load_state_dict(groups.pop("average"))
    except InputError:
        raise
    except (ValueError, KeyError, RuntimeError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a checkpoint of this model.", "Move it away to start afresh, or choose another output."
        ) from error
    if optimiser is not None:
        state = {int(group.removeprefix("optimiser")): values for group, values in groups.items()}
        optimiser.load_state_dict({"state": state, "param_groups": optimiser.state_dict()["param_groups"]})
    return Progress(int(steps), float(seconds), float(cpu_seconds))
