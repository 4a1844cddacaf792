from dataclasses import replace

import numpy as np
import pytest

from hsbox.errors import InputError
from hsbox.inference import model_path, open_model
from hsbox.mask.reconstruct import reconstruct
from hsbox.mask.reconstruct_tiles import OVERLAP, TILE
from hsbox.physics.mask import WAVELENGTHS_NM
from tests.mask.shots import calibration_of, patchwork, psnr, shoot

torch = pytest.importorskip("torch")

from torch.utils.flop_counter import FlopCounterMode  # noqa: E402

from hsbox.train.export import load_onnx_weights  # noqa: E402
from hsbox.train.mask import paper  # noqa: E402
from hsbox.train.mask.batches import draw_batch  # noqa: E402
from hsbox.train.mask.cameras import RandomCameras  # noqa: E402
from hsbox.train.mask.library import Library, load_library, load_scenes  # noqa: E402
from hsbox.train.mask.network import MaskNetwork  # noqa: E402
from hsbox.train.mask.recipes import Plan, train_mask, train_paper  # noqa: E402
from hsbox.train.mask.scenes import SceneMaker  # noqa: E402

SCENES = {name: patchwork((64, 80), 24, seed) for seed, name in enumerate(["studied", "judged"])}
CALIBRATION = calibration_of((64, 80), "BGGR")
FRAME = shoot(CALIBRATION, SCENES["judged"])


def plan(folder, steps):
    return Plan(SCENES, ("judged",), Library(), folder / "model.onnx", minutes=5, steps=steps, log=lambda line: None)


def batch(count, size):
    scenes = SceneMaker(list(SCENES.values()), [])
    return draw_batch(scenes, RandomCameras(Library()), count, size, np.random.default_rng(0))


def shipped():
    network = MaskNetwork().eval()
    load_onnx_weights(network, model_path("mask"))
    return network


def assert_onnx_agrees(network, path):
    session, shots = open_model(path), batch(1, 80)
    inputs = {each.name: getattr(shots, each.name)[:, :64].contiguous() for each in session.get_inputs()}
    cube = session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})[0]
    np.testing.assert_allclose(cube, network(**inputs).detach(), atol=2e-3)


def test_the_shipped_file_agrees_with_pytorch():
    assert_onnx_agrees(shipped(), model_path("mask"))


def test_the_shipped_model_keeps_to_its_budget():
    with FlopCounterMode(display=False) as counter, torch.device("meta"):
        MaskNetwork()(torch.ones(1, TILE, TILE), torch.ones(1, TILE, TILE, 31), torch.ones(1, TILE, TILE))
    products = counter.get_total_flops() / 2
    solves_and_elementwise = 2000 * TILE**2
    per_pixel = (products + solves_and_elementwise) / (TILE - OVERLAP) ** 2
    assert 20_000 < per_pixel <= 60_000
    assert model_path("mask").stat().st_size <= 10e6


def test_a_few_steps_from_nothing_give_a_working_model(tmp_path):
    assert train_mask(plan(tmp_path, 2)).progress.steps == 2
    cube = reconstruct(FRAME, CALIBRATION, model=tmp_path / "model.onnx")
    assert psnr(cube.values, SCENES["judged"]) > 20


def test_the_papers_network_trains_resumes_and_serves_only_its_mask(tmp_path):
    first = train_paper(replace(plan(tmp_path, 1), rate=0.1), CALIBRATION)
    second = train_paper(replace(plan(tmp_path, 3), rate=0.1), CALIBRATION)
    assert second.progress.steps == 3
    assert second.validation_psnr_db >= first.validation_psnr_db
    network = paper.PaperNetwork().eval()
    load_onnx_weights(network, tmp_path / "model.onnx")
    assert_onnx_agrees(network, tmp_path / "model.onnx")
    assert reconstruct(FRAME, CALIBRATION, model=tmp_path / "model.onnx").values.shape == (64, 80, 31)
    with pytest.raises(InputError, match="another calibration"):
        reconstruct(FRAME, calibration_of((64, 80), seed=5), model=tmp_path / "model.onnx")


def test_the_papers_loss_and_schedule():
    assert [paper.paper_schedule(each) for each in (0, 0.49, 0.5, 0.65)] == pytest.approx([1, 1, 1 / 3, 1 / 9])
    layer = torch.nn.Linear(1, 1)
    layer.weight.data.fill_(1e4)
    loss = paper.paper_loss(layer, torch.tensor([1.0, 3.0]), torch.zeros(2), 0.55)
    assert loss.item() == pytest.approx(5 + 0.11 * 4 + 0.5)


def test_the_command_fine_tunes_the_shipped_model(tmp_path, hsbox):
    (tmp_path / "scenes").mkdir()
    for name, cube in SCENES.items():
        np.savez(tmp_path / "scenes" / name, cube=cube, wavelengths_nm=WAVELENGTHS_NM)
    np.savez(tmp_path / "calibration", cube=CALIBRATION.values, wavelengths_nm=WAVELENGTHS_NM)
    files = ("--scenes", tmp_path / "scenes", "--calibration", tmp_path / "calibration.npz")
    result = hsbox.json("train", "mask", *files, "--out", tmp_path / "mine.onnx", "--steps", 2)
    assert result["steps"] == 2
    assert result["validation_psnr_db"] > 27
    with np.load(tmp_path / "mine.checkpoint.npz") as checkpoint:
        moved = checkpoint["model/stages.0.enter.weight"] - shipped().stages[0].enter.weight.detach().numpy()
    assert 0 < np.abs(moved).max() < 1e-3


def test_an_existing_model_is_not_overwritten(tmp_path):
    (tmp_path / "model.onnx").write_text("precious")
    with pytest.raises(InputError, match="exists"):
        plan(tmp_path, 1)


def test_simulated_shots_obey_the_image_model():
    shots = batch(12, 48)
    misfit = (shots.frame - (shots.response * shots.cube).sum(3)) / shots.variance.sqrt()
    assert misfit.std().item() == pytest.approx(1, abs=0.15)
    assert shots.cube.min() >= 0


def test_scenes_are_resampled_or_refused(tmp_path):
    wavelengths = np.arange(720.0, 385.0, -5)
    np.savez(tmp_path / "ramp", cube=np.broadcast_to(wavelengths, (4, 5, len(wavelengths))), wavelengths_nm=wavelengths)
    np.testing.assert_allclose(load_scenes(tmp_path)["ramp"][0, 0], WAVELENGTHS_NM / 700, rtol=1e-5)
    np.savez(tmp_path / "infrared", cube=np.ones((4, 5, 2)), wavelengths_nm=[900, 1700])
    with pytest.raises(InputError, match="900 to 1700"):
        load_scenes(tmp_path)


def test_the_real_tables_load(shared):
    library = load_library(shared / "data" / "spectra")
    assert sum(map(len, library.reflectances)) > 4000
    assert len(library.ink_sets[0]) == 3
    assert len(library.sensors) == 5
