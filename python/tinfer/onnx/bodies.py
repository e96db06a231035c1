"""The bodies of function operators, for the walk to infer a node through."""

import threading
from collections.abc import Callable, Sequence
from ctypes import string_at
from typing import Any

import onnx

from tinfer.native import Status
from tinfer.onnx.library import BodyRequest, FindBody

Bodies = Callable[[onnx.NodeProto, Sequence[onnx.TypeProto], int], onnx.FunctionProto | None]


def _function_schema(domain: str, name: str, opset: int) -> Any:
    domain = "" if domain == "ai.onnx" else domain
    try:
        schema: Any = (
            onnx.defs.get_schema(name, opset, domain)
            if opset
            else onnx.defs.get_schema(name, domain)
        )
    except onnx.defs.SchemaError:
        return None
    return schema if schema.has_function or schema.has_context_dependent_function else None


def _newest(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= (opset or version)), default=0)


def installed_body(
    node: onnx.NodeProto, input_types: Sequence[onnx.TypeProto], opset: int
) -> onnx.FunctionProto | None:
    """The body that the installed `onnx` has for this node at this opset, where 0 is the newest."""
    schema = _function_schema(node.domain, node.op_type, opset)
    if schema is None:
        return None
    if version := _newest(schema.function_opset_versions, opset):
        data = schema.get_function_with_opset_version(version)
    elif version := _newest(schema.context_dependent_function_opset_versions, opset):
        data = schema.get_context_dependent_function_with_opset_version(
            version, node.SerializeToString(), [each.SerializeToString() for each in input_types]
        )
    else:
        return None
    # A body that depends on a type which is not known comes back empty.
    body = onnx.FunctionProto.FromString(data)
    body.attribute_proto.extend(
        each.default_value for each in schema.attributes.values() if each.default_value.name
    )
    return body if body.node else None


def _is_newer_than_rule(request: BodyRequest) -> bool:
    domain, name = (each.decode(errors="replace") for each in (request.domain, request.name))
    schema = _function_schema(domain, name, request.opset)
    return schema is not None and bool(schema.since_version > request.known_version)


class BodyFinder(threading.local):
    """Asks `bodies` about each node; without it, takes what the installed `onnx` has beyond tinfer.

    What it keeps between a request and the next is each thread's own."""

    def __init__(self, bodies: Bodies | None = None) -> None:
        self.bodies = bodies
        self.data = b""
        self.failure: BaseException | None = None

    def callback(self) -> Any:
        return FindBody(self._answer)

    def _answer(self, _user: object, pointer: Any, body: Any, size: Any) -> int:
        request = pointer.contents
        try:
            if not self.bodies and not _is_newer_than_rule(request):
                return Status.NO_RULE
            graph = onnx.GraphProto.FromString(string_at(request.graph, request.graph_size))
            types = [each.type for each in graph.input]
            found = (self.bodies or installed_body)(graph.node[0], types, request.opset)
            self.data = found.SerializeToString() if found else b""
        except BaseException as failure:
            self.failure = failure
            return Status.FAILED
        body[0], size[0] = self.data, len(self.data)
        return Status.OK
