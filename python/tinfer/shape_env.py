"""Between the SymPy expressions of a ShapeEnv and the text of tinfer's sizes.

The extension calls this once for each expression that it has not met since the ShapeEnv last
learned something."""

import ast
import json
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import sympy  # type: ignore[import-untyped]
from torch.fx.experimental import _config
from torch.fx.experimental.sym_node import SymNode
from torch.fx.experimental.symbolic_shapes import ShapeEnv, constrain_range, free_unbacked_symbols
from torch.utils._sympy import functions

__all__ = ["SymNode", "Translator"]

_FARTHEST_BOUND = 2**63 - 1

_INFIXES = {
    sympy.Add: "+",
    sympy.Mul: "*",
    functions.FloorDiv: "//",
    functions.CleanDiv: "//",
    functions.Mod: "%",
    functions.PythonMod: "%",
}
_FUNCTIONS = {functions.Min: "min", functions.Max: "max", sympy.Min: "min", sympy.Max: "max"}


def _remainder(dividend: Any, divisor: Any) -> Any:
    are_natural = dividend.is_nonnegative and divisor.is_nonnegative
    return (functions.Mod if are_natural else functions.PythonMod)(dividend, divisor)


_OPERATIONS: dict[object, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: functions.FloorDiv,
    ast.Mod: _remainder,
    "min": functions.Min,
    "max": functions.Max,
}
_RELATIONS = (sympy.Eq, sympy.Ne, sympy.Le)  # by tinfer_relation


class Symbol(NamedTuple):
    name: str
    least: int
    most: int
    hint: int | None


def _bound(end: Any, otherwise: int) -> int:
    return int(end) if end.is_Integer and abs(int(end)) < _FARTHEST_BOUND else otherwise


def _declaration(env: ShapeEnv, name: str, leaf: Any) -> Symbol:
    bounds = env.bound_sympy(leaf)
    # Under this setting PyTorch's choices follow no hints either.
    hint = None if _config.backed_size_oblivious else SymNode(leaf, env, int, None).hint
    return Symbol(
        name,
        _bound(bounds.lower, -_FARTHEST_BOUND),
        _bound(bounds.upper, _FARTHEST_BOUND),
        hint if isinstance(hint, int) else None,
    )


def _can_join(env: ShapeEnv, condition: Any, joint: list[Any]) -> bool:
    """Of a conjunction, a ShapeEnv remembers only the parts that become replacements or ranges."""
    if env.prefer_deferred_runtime_asserts_over_guards or free_unbacked_symbols(condition):
        return False
    if isinstance(condition, sympy.Le):
        return all(side.is_Atom for side in condition.args) and len(condition.free_symbols) == 1
    return (
        isinstance(condition, sympy.Eq)
        and all(side.is_Atom for side in condition.args)
        and not any(condition.free_symbols & other.free_symbols for other in joint)
    )


def _tell(env: ShapeEnv, condition: Any, is_needed: bool) -> bool:
    """What validity needs may be checked at run time; a choice must be a guard."""
    node = SymNode(condition, env, bool, None)
    return (node.expect_true if is_needed else node.guard_or_false)("tinfer", 0)


class Translator:
    """A leaf is a symbol, or a part that tinfer has no operation for and takes for one."""

    def __init__(self) -> None:
        self._leaves: dict[str, Any] = {}

    def read(self, node: SymNode) -> tuple[str, list[Symbol]] | None:
        """The text of an int, and its symbols that are new. None where tinfer must stay out."""
        env = node.shape_env
        # The validator needs to see each step by which a size was computed.
        if env is None or env._translation_validation_enabled or node.is_nested_int():
            return None
        leaves: dict[str, Any] = {}
        text = self._text(sympy.sympify(node.expr), leaves)
        new = [_declaration(env, *leaf) for leaf in leaves.items() if leaf[0] not in self._leaves]
        self._leaves |= leaves
        return text, new

    def _text(self, expression: Any, leaves: dict[str, Any]) -> str:
        kind, parts = type(expression), expression.args
        if expression.is_Integer:
            return f"({int(expression)})"
        if kind in (sympy.Pow, functions.PowByNatural) and parts[1].is_Integer and parts[1] > 0:
            return f"({self._text(parts[0], leaves)}**{parts[1]})"
        if all(part.is_integer for part in parts) and (kind in _INFIXES or kind in _FUNCTIONS):
            texts = [self._text(part, leaves) for part in parts]
            return f"{_FUNCTIONS.get(kind, '')}({_INFIXES.get(kind, ',').join(texts)})"
        name = expression.name if expression.is_Symbol else str(expression)
        leaves[name] = expression
        return json.dumps(name)

    def _expression(self, tree: ast.expr) -> Any:
        match tree:
            case ast.Name(name) | ast.Constant(str(name)):
                return self._leaves[name]
            case ast.Constant(number):
                return sympy.Integer(number)
            case ast.UnaryOp(ast.USub(), operand):
                return -self._expression(operand)
            case ast.BinOp(left, sign, right):
                return _OPERATIONS[type(sign)](self._expression(left), self._expression(right))
            case ast.Call(ast.Name(name), operands):
                return _OPERATIONS[name](*map(self._expression, operands))
        raise ValueError(f"{ast.unparse(tree)} is no size")

    def _parse(self, text: str) -> Any:
        return self._expression(ast.parse(text, mode="eval").body)

    def size(self, text: str, hint: int | None) -> tuple[Any, int | None]:
        """The expression and the hint of a SymNode."""
        expression = self._parse(text)
        return expression, None if free_unbacked_symbols(expression) else hint

    def assume(self, env: ShapeEnv, assumptions: list[tuple[str, int, str, bool]]) -> bool:
        """Each has a left side, a tinfer_relation, a right side, and whether validity needs it.

        As in PyTorch's own rules, sizes that must match make one guard together."""
        joint: list[Any] = []
        for left, relation, right, is_needed in assumptions:
            condition = _RELATIONS[relation](self._parse(left), self._parse(right))
            if _can_join(env, condition, joint):
                joint.append(condition)
            elif not _tell(env, condition, is_needed):
                return False
        return _tell(env, sympy.And(*joint), False)

    def add_unbacked(self, env: ShapeEnv, name: str, least: int | None, most: int | None) -> None:
        if name not in self._leaves:
            size = env.create_unbacked_symint()
            constrain_range(size, min=least, max=most)
            self._leaves[name] = size.node.expr

    @staticmethod
    def keeps_guards(env: ShapeEnv) -> bool:
        return not env._suppress_guards_tls()
