"""Any other open_clip model as OpenVINO graphs: exported from torch, with int8 weights."""

import warnings
from typing import Any

import numpy as np
import torch

from semfeat_os.encoders.checkpoints import Checkpoint
from semfeat_os.encoders.engine import ov
from semfeat_os.encoders.layers import int8_constant
from semfeat_os.encoders.preprocessing import Framing, Tokenizer
from semfeat_os.encoders.quantization import quantize_rows
from semfeat_os.encoders.torch_towers import ImageTower, TextTower
from semfeat_os.errors import ModelError


def image_graph(checkpoint: Checkpoint) -> Any:
    side = Framing.from_checkpoint(checkpoint).side
    return _trace(checkpoint, ImageTower(checkpoint), torch.zeros((2, side, side, 3), dtype=torch.uint8))


def text_graph(checkpoint: Checkpoint) -> Any:
    return _trace(checkpoint, TextTower(checkpoint), torch.from_numpy(Tokenizer(checkpoint)(["a", "a photo"])))


def _trace(checkpoint: Checkpoint, tower: Any, example: Any) -> Any:
    # The fused attention kernel is one opaque operation, which has no conversion.
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.export.export(tower, (example,), dynamic_shapes=[{0: torch.export.Dim.AUTO}])
            graph = ov.convert_model(program)
    except Exception as error:
        raise ModelError(f"The model {checkpoint.name} cannot be converted for the CPU: {error}") from error
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "MatMul" and node.get_attributes()["transpose_b"]:
            source = node.input_value(1).get_node()
            if source.get_type_name() == "Constant" and len(source.shape) == 2:
                node.input(1).replace_source_output(int8_constant(*quantize_rows(np.array(source.data))).output(0))
    return graph
