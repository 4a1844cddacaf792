import shutil

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.utils.flop_counter import FlopCounterMode  # noqa: E402

from hsbox.errors import InputError  # noqa: E402
from hsbox.inference import model_path  # noqa: E402
from hsbox.layers.enhance.network import Network  # noqa: E402
from hsbox.layers.enhance.separate import separate  # noqa: E402
from hsbox.train.layers import fonts, losses, pairs, patches  # noqa: E402
from hsbox.train.layers.adversaries import Adversaries  # noqa: E402
from hsbox.train.layers.enhancer import train_enhancer  # noqa: E402
from hsbox.train.layers.networks import Enhancer, Separator  # noqa: E402
from hsbox.train.layers.plan import Plan  # noqa: E402
from hsbox.train.layers.separator import train_separator  # noqa: E402
from tests.layers.enhance.scans import page, scan  # noqa: E402


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.setattr(pairs, "BATCH", 4)
    monkeypatch.setattr(patches, "_POINTS_PER_BATCH", 2000)
    shutil.copy(fonts.RECIPE_FONT, tmp_path)
    return Plan(tmp_path / "model.onnx", fonts.fonts_in(tmp_path), steps=2, log=lambda text: None)


def assert_onnx_agrees(model, path, input_name, shape):
    planes = np.random.default_rng(0).random(shape, np.float32)
    with torch.no_grad():
        expected = model(torch.from_numpy(planes[None]))
    for got, wanted in zip(Network(path, input_name)(planes), expected, strict=True):
        np.testing.assert_allclose(got, wanted[0], atol=2e-3)


def test_the_enhancer_trains_resumes_and_exports(plan):
    first, _ = train_enhancer(plan, minutes=5)
    second, progress = train_enhancer(Plan(**vars(plan) | {"steps": 3}), minutes=5)
    assert progress.steps == 3
    assert not torch.equal(first.writing.weight, second.writing.weight)
    assert_onnx_agrees(second, plan.out, "planes", (2, 12, 36))


def test_the_shipped_separator_trains_on_through_both_stages_and_exports(plan):
    separator, _ = train_separator(Plan(**vars(plan) | {"start": model_path("separate")}), 5, 5)
    assert {path.name for path in plan.out.parent.glob("*.npz")} == {"model.first.npz", "model.adversarial.npz"}
    assert_onnx_agrees(separator, plan.out, "strip", (1, 32, 104))


def test_the_adversaries_learn_to_doubt_mixed_layers_and_tell_the_generator(plan):
    torch.manual_seed(0)
    strips, truth, _ = map(torch.from_numpy, pairs.strip_batches(plan.fonts, 0)(0))
    mixed, adversaries = strips.repeat(1, 2, 1, 1).requires_grad_(), Adversaries()
    for _ in range(40):
        adversaries.learn(strips, mixed.detach(), truth)
    doubt = adversaries.disbelief(strips, mixed)
    assert doubt > adversaries.disbelief(strips, truth) + 0.3
    doubt.backward()
    assert mixed.grad.abs().sum() > 0
    assert all(parameter.grad is None for parameter in adversaries.parameters())


def test_crossroad_losses_take_either_order():
    torch.manual_seed(0)
    truth = (torch.rand(3, 2, 32, 48) > 0.5).float()
    swapped = torch.cat([truth[:1], truth[1:].flip(1)])
    error, paired = losses.crossroad_l1(swapped, truth)
    assert error == 0
    assert torch.equal(paired, swapped)
    logits = 3 * swapped - 1.5
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(logits, swapped)
    assert losses.crossroad_entropy(logits, truth).item() == pytest.approx(entropy.item(), abs=1e-4)
    assert losses.crossroad_overlap(20 * logits, truth) < 1e-4 < 0.5 < losses.crossroad_overlap(-logits, truth)


def test_batches_depend_only_on_seed_and_step(plan):
    from_the_start, resumed = pairs.strip_batches(plan.fonts, 0), pairs.strip_batches(plan.fonts, 0)
    from_the_start(0)
    np.testing.assert_array_equal(from_the_start(20).strips, resumed(20).strips)


@pytest.mark.parametrize(
    "texts", [("EUREKA", "HOUSE"), ("SMALL WORDS IN\nTWO LONG LINES", "AND OTHERS LYING\nON TOP OF THEM")]
)
def test_an_18_by_78_scan_takes_each_model_under_a_gigaflop(texts, monkeypatch):
    counters, run = {2: [], 1: []}, Network.__call__
    networks = {2: Enhancer(), 1: Separator()}  # by their number of input planes

    def counted(self, planes):
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            networks[len(planes)](torch.from_numpy(planes[None].copy()))
        counters[len(planes)].append(counter.get_total_flops())
        return run(self, planes)

    monkeypatch.setattr(Network, "__call__", counted)
    separate(scan([page(text, (78, 18)) for text in texts]), 1.0)
    assert all(0 < sum(flops) < 1e9 for flops in counters.values()), counters


def test_a_model_with_no_checkpoint_is_not_trained_over(plan):
    plan.out.write_bytes(b"hours of work")
    with pytest.raises(InputError, match="no checkpoint"):
        Plan(**vars(plan))


def test_missing_fonts_name_their_packages(tmp_path):
    with pytest.raises(InputError, match=r"apt install .*fonts-open-sans"):
        fonts.training_fonts(tmp_path)
    (tmp_path / "broken.ttf").write_text("no font")
    with pytest.raises(InputError, match=r"broken\.ttf"):
        fonts.fonts_in(tmp_path)
