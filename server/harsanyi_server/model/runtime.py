"""The one place that imports onnxruntime and opens its sessions."""

import functools
import os
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

from harsanyi.errors import ModelError, SettingsError, SetupError
from harsanyi.wire.names import choices, quoted

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
DEVICES = ("auto", "cpu", "cuda")

Session = Any


@functools.cache
def onnxruntime() -> Any:
    """The module, imported with its telemetry off."""
    wheels = [name for name in ("onnxruntime", "onnxruntime-gpu") if any(metadata.distributions(name=name))]
    if len(wheels) > 1:
        raise SetupError(
            "Both onnxruntime and onnxruntime-gpu are installed, and they overwrite each other's files. "
            "Run `pip uninstall onnxruntime onnxruntime-gpu`, then install one of the extras "
            "[server] and [server-gpu]."
        )
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime as module
    except ImportError as error:
        raise SetupError(f"Cannot import onnxruntime ({error}). Install harsanyi[server].") from None
    module.disable_telemetry_events()  # for a program that imported it first
    return module


def provider_for(device: str) -> str:
    if device not in DEVICES:
        raise SettingsError(f"Unknown device {quoted(device)}. {choices(device, DEVICES)}")
    onnxruntime()
    fault = "" if device == "cpu" else _cuda_fault()
    if fault and device == "cuda":
        raise SetupError(f"CUDA is not usable: {fault}. Fix that, or use the device 'cpu' or 'auto'.")
    return CPU if device == "cpu" or fault else CUDA


def open_session(proto: onnx.ModelProto, data_folder: Path, provider: str) -> Session:
    module = onnxruntime()
    options = module.SessionOptions()
    options.log_severity_level = 4  # errors arrive as exceptions
    # The engine gives each core a batch of its own, which beats splitting every operator between them.
    options.intra_op_num_threads = 1
    # Without a folder, a model loaded from bytes could read files in the working directory.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(data_folder))
    # TF32 keeps 10 bits of mantissa, and the Möbius transform multiplies that error by 2^(|S|/2).
    cuda = (CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"})
    try:
        session = module.InferenceSession(
            proto.SerializeToString(), options, [cuda, CPU] if provider == CUDA else [CPU], enable_fallback=0
        )
    except Exception as error:  # onnxruntime's exceptions share no narrower base
        raise ModelError(f"onnxruntime cannot load the model: {cause(error)}") from None
    if session.get_providers()[0] != provider:
        raise ModelError(f"onnxruntime could not start its {provider}")
    return session


def cause(error: Exception) -> str:
    """The runtime's message without its source locations."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    text = re.sub(r"\S*/onnxruntime\S*:\d+ (.*?\)( const)?( \[with .*?\])? )?", "", text)
    return " ".join(text.split())[:500]


@functools.cache
def _cuda_fault() -> str:
    """Why CUDA cannot run a model, or nothing. The GPU wheel lists the provider even without a GPU."""
    module = onnxruntime()
    if CUDA not in module.get_available_providers():
        return "this onnxruntime has no CUDA provider; install harsanyi[server-gpu] in place of [server]"
    module.preload_dlls()
    ends = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2, 2])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("MatMul", ["x", "x"], ["y"])], "trial", ends[0], ends[1])
    trial = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    try:
        open_session(trial, Path(os.devnull), CUDA).run(None, {"x": np.eye(2, dtype=np.float32)})
    except Exception as error:
        return cause(error)
    return ""
