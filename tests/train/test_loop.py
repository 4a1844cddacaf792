import numpy as np
import pytest

from hsbox.errors import InputError

torch = pytest.importorskip("torch")

from hsbox.train.export import export_onnx, load_onnx_weights  # noqa: E402
from hsbox.train.loop import fit  # noqa: E402


def train(checkpoint, steps, spoil=None):
    """Fit a badly conditioned linear map; return the model, its error and the steps that ran."""
    torch.manual_seed(0)
    model, inputs, ran = torch.nn.Linear(6, 2), torch.randn(64, 6) @ torch.randn(6, 6), []

    def loss(step, fraction):
        ran.append(step)
        return (model(inputs) - inputs[:, :2]).square().mean() * (np.nan if step == spoil else 1)

    options = {"rate": 0.05, "schedule": lambda fraction: 1.0, "log": lambda line: None}
    fit(model, loss, minutes=5, max_steps=steps, checkpoint=checkpoint, **options)
    return model, (model(inputs) - inputs[:, :2]).square().mean().item(), ran


def test_training_converges_despite_a_bad_batch(tmp_path):
    assert train(tmp_path / "a.npz", 200, spoil=7)[1] < 0.01 * train(tmp_path / "b.npz", 1)[1]


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    train(tmp_path / "broken.npz", 25)
    resumed, _, ran = train(tmp_path / "broken.npz", 45)
    assert ran == list(range(25, 45))
    torch.testing.assert_close(resumed.weight, train(tmp_path / "whole.npz", 45)[0].weight)


@pytest.mark.parametrize(("arrays", "message"), [({"version": 99}, "newer"), ({"cube": 1}, "not a checkpoint")])
def test_other_files_are_not_taken_for_checkpoints(tmp_path, arrays, message):
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(InputError, match=message):
        train(tmp_path / "other.npz", 1)


def test_weights_come_back_from_onnx_even_when_two_are_equal(tmp_path):
    def network():
        return torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 3))

    written, read = network(), network()
    written[1].load_state_dict(written[0].state_dict())
    export_onnx(written, {"x": torch.zeros(1, 3)}, "y", tmp_path / "model.onnx", {})
    load_onnx_weights(read, tmp_path / "model.onnx")
    torch.testing.assert_close(read.state_dict(), written.state_dict())
    with pytest.raises(InputError, match="does not hold the weights"):
        load_onnx_weights(torch.nn.Linear(3, 3), tmp_path / "model.onnx")
