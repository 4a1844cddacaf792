"""Training runs from start to ONNX file: the shipped network, anew or fine-tuned, and the paper's."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hsbox.errors import InputError
from hsbox.mask.reconstruct import check_calibration
from hsbox.mask.reconstruct_model import FINGERPRINT_KEY, FORMAT_KEY, FORMAT_VERSION, fingerprint
from hsbox.physics.cube import Cube
from hsbox.physics.mask import Floats
from hsbox.train.export import export_onnx, load_onnx_weights
from hsbox.train.loop import Progress, fit, hold_then_fall
from hsbox.train.mask import paper
from hsbox.train.mask.batches import Batch, draw_batch, validation_batches
from hsbox.train.mask.cameras import Cameras, OneCamera, RandomCameras
from hsbox.train.mask.library import CHECKPOINT_ENDING, Library
from hsbox.train.mask.network import BANDS, MaskNetwork
from hsbox.train.mask.scenes import SceneMaker

_RATE, _FINE_TUNING_RATE = 2.5e-3, 3e-4
# Up to this fraction of the run, so many crops of this size. Small crops teach fastest; large ones teach wide pooling.
_CROPS = ((0.5, 4, 96), (0.85, 3, 128), (1.0, 2, 176))
_STAGE_WEIGHTS = (0.1, 0.2, 1.0)
_GPU_BATCH_FACTOR = 4


@dataclass(frozen=True)
class Plan:
    """One training run.

    Attributes:
        scenes: cubes on the 31 bands with a peak of 1, by name.
        held_out: the names of those that only judge checkpoints.
        out: the ONNX file. The checkpoint lies beside it; if that exists, the run resumes.
        minutes, steps: the run ends at whichever comes first.
        rate: the learning rate, in place of the recipe's own.
    """

    scenes: Mapping[str, Floats]
    held_out: tuple[str, ...]
    library: Library
    out: Path
    minutes: float
    steps: int | None = None
    rate: float | None = None
    seed: int = 0
    device: str = "cpu"
    log: Callable[[str], None] = print

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.held_out) - set(self.scenes)):
            raise InputError(f"There is no scene named {unknown[0]!r}.", f"Choose from: {', '.join(self.scenes)}.")
        if not self.held_out or set(self.held_out) == set(self.scenes):
            raise InputError("Training needs a scene to learn from and one to judge by.", "Give two scenes or more.")
        if self.out.exists() and not self.checkpoint.exists():
            raise InputError(f"{self.out} exists, with no checkpoint to resume.", "Choose another output file.")

    @property
    def checkpoint(self) -> Path:
        return self.out.with_suffix(CHECKPOINT_ENDING)


@dataclass(frozen=True)
class Outcome:
    """How long a run took, and the validation PSNR of the model that it wrote."""

    progress: Progress
    validation_psnr_db: float


def train_mask(plan: Plan, calibration: Cube | None = None, start: Path | None = None) -> Outcome:
    """Train the shipped network: for `calibration` or for any mask, from the ONNX file `start` or from nothing."""
    torch.manual_seed(plan.seed)
    network = MaskNetwork()
    if start is not None:
        load_onnx_weights(network, start)
    run = _Run(plan, calibration, {})
    if start is None:
        network.learn_basis(run.typical_spectra())
    network.to(plan.device)

    def loss(step: int, fraction: float) -> Tensor:
        count, size = next((count, size) for end, count, size in _CROPS if fraction < end)
        return _loss(network, run.batch(step, count, size))

    return run.train(network, loss, _RATE if start is None else _FINE_TUNING_RATE)


def train_paper(plan: Plan, calibration: Cube) -> Outcome:
    """Train the paper's network, which serves this calibration alone."""
    torch.manual_seed(plan.seed)
    network = paper.PaperNetwork().to(plan.device)
    run = _Run(plan, calibration, {FINGERPRINT_KEY: fingerprint(calibration.values)})

    def loss(step: int, fraction: float) -> Tensor:
        batch = run.batch(step, *_CROPS[0][1:])
        return paper.paper_loss(network, network(batch.frame), batch.cube, fraction)

    return run.train(network, loss, paper.RATE, torch.optim.Adam(network.parameters()), paper.paper_schedule)


def _loss(network: MaskNetwork, batch: Batch) -> Tensor:
    """Each crop's root mean square error, which follows PSNR, plus a mean error that keeps dark parts in view."""
    truth = network.project(batch.cube) / BANDS
    terms = []
    for weight, estimate in zip(_STAGE_WEIGHTS, network.estimates(*batch[:3]), strict=True):
        squares = (estimate - truth).square().sum(1).flatten(1) + 1e-6
        terms.append(weight * batch.unit * (squares.mean(1).sqrt() + 0.5 * squares.sqrt().mean(1)))
    return 10 * torch.stack(terms).sum(0).mean()


def _inputs(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    names = ("frame", "response", "variance") if isinstance(network, MaskNetwork) else ("frame",)
    return {name: getattr(batch, name) for name in names}


class _Run:
    """A plan's data, and the best model so far, which is always the one in the output file."""

    def __init__(self, plan: Plan, calibration: Cube | None, facts: dict[str, str]) -> None:
        if calibration is not None:
            check_calibration(calibration)
        self._plan, self._facts = plan, {FORMAT_KEY: str(FORMAT_VERSION), **facts}
        camera = None if calibration is None else OneCamera(calibration.values)
        self._cameras: Cameras = camera or RandomCameras(plan.library)
        studied = [cube for name, cube in plan.scenes.items() if name not in plan.held_out]
        self._scenes = SceneMaker(studied, plan.library.reflectances)
        self._validation = validation_batches([plan.scenes[name] for name in plan.held_out], camera, plan.device)
        self._best = -np.inf
        self._chosen = nn.Module()

    def batch(self, step: int, count: int, size: int) -> Batch:
        count *= 1 if self._plan.device == "cpu" else _GPU_BATCH_FACTOR
        rng = np.random.default_rng([self._plan.seed, step])
        return draw_batch(self._scenes, self._cameras, count, size, rng, self._plan.device)

    def typical_spectra(self) -> Tensor:
        """Spectra of training crops, with their brightness partly evened out."""
        rng = np.random.default_rng(self._plan.seed)
        count = min(1200, 40 * len(self._plan.scenes))
        spectra = np.array([self._scenes.crop(48, rng)[0][::4, ::4] for _ in range(count)]).reshape(-1, BANDS)
        return torch.from_numpy(spectra / np.sqrt(spectra.mean(1, keepdims=True) + 0.02))

    def train(
        self,
        network: nn.Module,
        loss: Callable[[int, float], Tensor],
        rate: float,
        optimiser: torch.optim.Optimizer | None = None,
        schedule: Callable[[float], float] = hold_then_fall,
    ) -> Outcome:
        plan, first = self._plan, copy.deepcopy(network).eval()
        if plan.out.exists():
            load_onnx_weights(first, plan.out)
        # A fine-tuned model must beat the weights that it started from, or those are what is written.
        self._best, self._chosen = self._psnr(first), first
        plan.log(f"At the start, validation {self._best:.2f} dB")
        progress = fit(
            network,
            loss,
            minutes=plan.minutes,
            max_steps=plan.steps,
            checkpoint=plan.checkpoint,
            rate=plan.rate or rate,
            optimiser=optimiser,
            schedule=schedule,
            validate=self._judge,
            log=plan.log,
        )
        if not plan.out.exists():
            self._judge(network)
        return Outcome(progress, self._best)

    def _judge(self, network: nn.Module) -> str:
        psnr = self._psnr(network)
        if psnr > self._best:
            self._best, self._chosen = psnr, copy.deepcopy(network)
        example = {name: tensor[:, :32, :48] for name, tensor in _inputs(network, self._validation[0]).items()}
        axes = {name: {1: "rows", 2: "columns"} for name in (*example, "cube")}
        export_onnx(self._chosen, example, "cube", self._plan.out, axes, self._facts)
        return f"validation {psnr:.2f} dB"

    @torch.no_grad()
    def _psnr(self, network: nn.Module) -> float:
        errors = [(network(**_inputs(network, batch)) - batch.cube) * batch.unit for batch in self._validation]
        return float(np.mean([-10 * error.square().mean().log10().item() for error in errors]))
