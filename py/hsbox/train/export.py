"""Models to ONNX and back. Weights keep their PyTorch names, so a shipped file can be trained further."""

import copy
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
from torch import Tensor, nn

from hsbox.errors import InputError
from hsbox.files import replacing

_OPSET = 17


def export_onnx(
    model: nn.Module,
    example: Mapping[str, Tensor],
    output: str | Sequence[str],
    path: Path,
    dynamic_axes: Mapping[str, Mapping[int, str]],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write `model` to `path`. `example` names its inputs, in order; `dynamic_axes` names the axes that may vary."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but the other one renames weights
        torch.onnx.export(
            copy.deepcopy(model).cpu().eval(),
            tuple(tensor.cpu() for tensor in example.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=[output] if isinstance(output, str) else list(output),
            dynamic_axes=dynamic_axes,
            opset_version=_OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    exported = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(exported, dict(metadata or {}))
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(exported.SerializeToString())


def load_onnx_weights(model: nn.Module, path: Path) -> None:
    """Set the weights of `model` from a file that `export_onnx` wrote for the same architecture."""
    try:
        graph = onnx.load_from_string(path.read_bytes()).graph
        stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
        # The exporter stores equal weights once, and makes the others aliases.
        for node in graph.node:
            if node.op_type == "Identity" and node.input[0] in stored:
                stored[node.output[0]] = stored[node.input[0]]
        # Counters, such as a batch norm's, play no part in inference and are not in the file.
        weights = model.state_dict()
        model.load_state_dict(weights | {name: stored[name] for name in weights if weights[name].is_floating_point()})
    except (DecodeError, KeyError, RuntimeError) as error:
        raise InputError(
            f"{path} does not hold the weights of this network.", "Give a model written by the same training command."
        ) from error
