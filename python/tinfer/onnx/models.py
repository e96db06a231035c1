"""Whole models, with the signatures of onnx.shape_inference and of ONNX Runtime's script."""

import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Unpack

import onnx

from tinfer.onnx.inference import Inference, Options, annotated_at_once, serialized


def infer_bytes(
    model: onnx.ModelProto | bytes, *, strict_mode: bool = False, **options: Unpack[Options]
) -> bytes:
    """The serialized model, with its value_info filled in.

    An unknown operator gives a warning. So do a conflict and a stale declaration, which in strict
    mode are errors.
    """
    data = serialized(model)
    if not options and (typed := annotated_at_once(data)):
        return typed
    with closing(Inference(data, strict_mode, options)) as inference:
        return inference.written()


def infer_shapes(
    model: onnx.ModelProto | bytes,
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Unpack[Options],
) -> onnx.ModelProto:
    """As infer_bytes, but gives a new ModelProto. Types are always checked, and data propagated."""
    data, typed = serialized(model), onnx.ModelProto()
    if options or not (written := annotated_at_once(data)):
        with closing(Inference(data, strict_mode, options)) as inference:
            written = inference.written()
    typed.ParseFromString(written)
    return typed


def infer_shapes_path(
    model_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str] = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    **options: Unpack[Options],
) -> None:
    """Replaces the file at `output_path`, or else the model's own, whole or not at all."""
    target = Path(output_path or model_path).resolve()
    with (
        closing(Inference(Path(model_path).read_bytes(), strict_mode, options)) as inference,
        tempfile.TemporaryDirectory(dir=target.parent) as folder,
    ):
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            inference.write_to(file)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def value_types(
    model: onnx.ModelProto | bytes, *, strict_mode: bool = False, **options: Unpack[Options]
) -> dict[str, str]:
    """The type of each value of the main graph, in the notation: "f32[batch,past+seq]"."""
    with closing(Inference(serialized(model), strict_mode, options)) as inference:
        return inference.value_types()


def assumptions(
    model: onnx.ModelProto | bytes, *, strict_mode: bool = False, **options: Unpack[Options]
) -> list[str]:
    """What those types rest on: "seq <= 512"."""
    with closing(Inference(serialized(model), strict_mode, options)) as inference:
        return inference.assumptions()


class SymbolicShapeInference:
    """Stands in for the class of onnxruntime.tools.symbolic_shape_infer."""

    @staticmethod
    def infer_shapes(
        in_mp: onnx.ModelProto,
        int_max: int = 2**31 - 1,
        auto_merge: bool = False,
        guess_output_rank: bool = False,
        verbose: int = 0,
    ) -> onnx.ModelProto:
        """The arguments after the model change nothing: no size is merged or guessed."""
        return infer_shapes(in_mp)
