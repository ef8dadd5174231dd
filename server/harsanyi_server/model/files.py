"""Reading an ONNX file, and confining it to its own folder."""

import hashlib
import os.path
from dataclasses import dataclass
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from harsanyi.errors import ModelError, ModelNotFoundError
from harsanyi.wire.names import quoted
from harsanyi_server.model.graphs import all_tensors

# Rewrites read small constants such as shapes, so these are brought into the graph.
_INLINE_BYTES = 4096


@dataclass(frozen=True)
class ModelFile:
    proto: onnx.ModelProto  # large external tensors stay on disk
    data_folder: Path
    sha256: str
    folder: Path  # as the user named it, with the files that go with the model


def read_model(path: Path) -> ModelFile:
    if not path.is_file():
        raise ModelNotFoundError(f"There is no model file at {path}.")
    try:
        content = path.read_bytes()
        proto = onnx.ModelProto.FromString(content)
        if not (proto.graph.input and proto.graph.output):
            raise DecodeError("it holds no graph with inputs and outputs")
        digest = hashlib.sha256(content)
        data_folder, data_files = _resolve_external_data(proto, path)
        for data_file in data_files:
            with data_file.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
    except (DecodeError, ValueError) as error:
        raise ModelError(
            f"{path.name} is not an ONNX model, or is damaged ({error}). Export or copy it again."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return ModelFile(proto, data_folder, digest.hexdigest(), path.parent)


def _resolve_external_data(proto: onnx.ModelProto, path: Path) -> tuple[Path, list[Path]]:
    """Point each external tensor at its real file. Returns their common folder and the files."""
    tensors = [tensor for tensor in all_tensors(proto) if tensor.data_location == onnx.TensorProto.EXTERNAL]
    entries = [{entry.key: entry for entry in tensor.external_data} for tensor in tensors]
    locations = sorted({entry["location"].value if "location" in entry else "" for entry in entries})
    files = {location: _data_file(location, path) for location in locations}
    if not files:
        return path.parent.resolve(), []
    folder = Path(os.path.commonpath([file.parent for file in files.values()]))
    for tensor, entry in zip(tensors, entries, strict=True):
        file = files[entry["location"].value]
        entry["location"].value = str(file.relative_to(folder))
        if "length" in entry and 0 < (length := int(entry["length"].value)) <= _INLINE_BYTES:
            with file.open("rb") as stream:
                stream.seek(int(entry["offset"].value) if "offset" in entry else 0)
                tensor.raw_data = stream.read(length)
            tensor.data_location = onnx.TensorProto.DEFAULT
            del tensor.external_data[:]
    return folder, list(files.values())


def _data_file(location: str, model: Path) -> Path:
    # In a Hugging Face cache the model and its data are both links into one folder of blobs.
    folders = (model.parent.resolve(), model.resolve().parent)
    inside = not Path(location).is_absolute() and ".." not in Path(location).parts
    found = [(folder / location).resolve() for folder in folders if inside and (folder / location).is_file()]
    if inside and not found:
        raise ModelError(f"{model.name} keeps its weights in {quoted(location)}. Put that file beside it.")
    if not inside or not any(found[0].is_relative_to(folder) for folder in folders):
        raise ModelError(
            f"{model.name} reads {quoted(location)}, which leads outside its folder. "
            "Save the model again with its data file beside it."
        )
    return found[0]
