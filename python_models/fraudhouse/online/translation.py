"""Turns an expression of a DuckDB plan, whose casts are all spelled out, into Python.

Null is None, a decimal is an integer of its smallest unit, and a timestamp is in microseconds.
The Python covers only the plain cases. For an overflow, a division by zero or odd text it raises,
and the caller asks DuckDB. No text of the SQL becomes code: constants are passed by name.
"""

import math
import operator
import re
import struct
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

Node = Mapping[str, Any]

_INTEGER_BITS = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63, "HUGEINT": 127}
_FLOATS = ("FLOAT", "DOUBLE")
_COMPARISONS = {"=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_SINGLE = struct.Struct("<f")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")


class UntranslatableError(Exception):
    """Only DuckDB can compute the expression, or can compute it for these values."""


def _single(value: float) -> float:
    return _SINGLE.unpack(_SINGLE.pack(value))[0]


def _decimal_as_single(value: int, unit: int) -> float:
    """DuckDB rounds the whole part and the fraction of a long decimal separately."""
    if abs(value) <= 2**24:
        return _single(value / _single(unit))
    whole, fraction = divmod(abs(value), unit)
    size = _single(_single(whole) + _single(_single(fraction) / _single(unit)))
    return math.copysign(size, value)


def _below(value: int, limit: int) -> int:
    if not -limit < value < limit:
        raise UntranslatableError
    return value


def _remainder(value: int, divisor: int) -> int:
    return value % abs(divisor) if value >= 0 else -(-value % abs(divisor))


def _number_in(text: str) -> float:
    if not _PLAIN_NUMBER.fullmatch(text):
        raise UntranslatableError
    return float(text)


def _of_ascii(function: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: function(text.encode("ascii").decode())


#: By name and by the type of the first argument. Null in any argument gives null.
_FUNCTIONS: dict[tuple[str, str], Callable[..., Any]] = {
    **{(name, "DOUBLE"): getattr(math, name) for name in ("sin", "cos", "atan2", "sqrt", "exp")},
    **{(name, "DOUBLE"): math.pow for name in ("power", "pow", "^", "**")},
    **{(name, "DOUBLE"): math.log10 for name in ("log", "log10")},
    **{("floor", kind): lambda value: float(math.floor(value)) for kind in _FLOATS},
    **{("ceil", kind): lambda value: float(math.ceil(value)) for kind in _FLOATS},
    **{("sign", kind): lambda value: (value > 0) - (value < 0) for kind in (*_FLOATS, "BIGINT")},
    ("%", "DOUBLE"): math.fmod,
    ("ln", "DOUBLE"): math.log,
    ("radians", "DOUBLE"): math.radians,
    ("hour", "TIMESTAMP"): lambda microseconds: microseconds // 3_600_000_000 % 24,
    ("lower", "VARCHAR"): _of_ascii(str.lower),
    ("upper", "VARCHAR"): _of_ascii(str.upper),
    ("length", "VARCHAR"): len,
    ("contains", "VARCHAR"): operator.contains,
    ("starts_with", "VARCHAR"): str.startswith,
    ("ends_with", "VARCHAR"): str.endswith,
    ("replace", "VARCHAR"): lambda text, old, new: text.replace(old, new) if old else text,
}


class Kind(NamedTuple):
    """A SQL type."""

    name: str
    width: int = 0
    scale: int = 0

    @classmethod
    def of(cls, described: Node) -> "Kind":
        details = described.get("type_info") or {}
        if details.get("collation"):
            raise UntranslatableError
        return cls(described["id"], details.get("width", 0), details.get("scale", 0))

    @property
    def limit(self) -> int | None:
        """Of an integer or a decimal: the least size that is out of range."""
        if self.name == "DECIMAL":
            return 10**self.width
        return 2 ** _INTEGER_BITS[self.name] if self.name in _INTEGER_BITS else None


_BOOLEAN = Kind("BOOLEAN")


class Code(NamedTuple):
    text: str
    kind: Kind


class Translation:
    def __init__(self) -> None:
        #: The variable that holds each column of the plan at hand.
        self.inputs: list[str] = []
        #: The constants and functions that the code refers to.
        self.scope: dict[str, Any] = {}
        self._numbers = count()

    def code(self, node: Node) -> Code:
        kind = Kind.of(node["return_type"]) if "return_type" in node else _BOOLEAN
        parts = [self.code(child) for child in node.get("children", ())]
        match node["type"], [part.text for part in parts]:
            case "BOUND_REF", _:
                text = self.inputs[node["index"]]
            case "VALUE_CONSTANT", _:
                return self._constant(node["value"])
            case "OPERATOR_CAST", _:
                text = self._cast(parts[0], kind)
            case "OPERATOR_TRY", [tried]:
                text = tried
            case "OPERATOR_IS_NULL", [value]:
                text = f"({value} is None)"
            case "OPERATOR_IS_NOT_NULL", [value]:
                text = f"({value} is not None)"
            case "OPERATOR_NOT", _:
                text = self._unless_null("not {}", parts)
            case "OPERATOR_COALESCE", [*earlier, text]:
                for value in reversed(earlier):
                    name = self._variable()
                    text = f"({name} if ({name} := {value}) is not None else {text})"
            case ("CONJUNCTION_AND" | "CONJUNCTION_OR") as which, values:
                text = self._one_of(which == "CONJUNCTION_OR", values, which == "CONJUNCTION_OR")
            case ("COMPARE_IN" | "COMPARE_NOT_IN") as which, [value, *choices]:
                name = self._variable()
                found = self._one_of(name, choices, which == "COMPARE_IN")
                text = f"(None if ({name} := {value}) is None else {found})"
            case "CASE_EXPR", _:
                text = self.code(node["else_expr"]).text
                for check in reversed(node["case_checks"]):
                    then, when = self.code(check["then_expr"]), self.code(check["when_expr"])
                    text = f"({then.text} if {when.text} else {text})"
            case _, [_, *_] if "qname" in node:
                text = self._function(node["qname"]["path"][-1], parts, kind)
            case _:
                raise UntranslatableError
        return Code(text, kind)

    def _constant(self, constant: Node) -> Code:
        kind, value = Kind.of(constant["type"]), constant.get("value")
        is_plain = kind.limit or kind.name in ("BOOLEAN", "VARCHAR", "DOUBLE", "NULL")
        if not is_plain or isinstance(value, dict | list):
            raise UntranslatableError
        return Code(self._named(value), kind)

    def _cast(self, value: Code, kind: Kind) -> str:
        given, unit = value.kind, 10**value.kind.scale
        if given == kind or given.name == "NULL" or (given.name, kind.name) == _FLOATS:
            return value.text
        if given.name == "BOOLEAN" and kind.name in _INTEGER_BITS:
            template = "int({})"
        elif (given.limit or given.name == "BOOLEAN") and kind.name == "DOUBLE":
            template = f"{{}} / {unit}"
        elif given.name == "DECIMAL" and kind.name == "FLOAT":
            template = f"{self._named(_decimal_as_single)}({{}}, {unit})"
        elif (given.limit or given.name in ("DOUBLE", "BOOLEAN")) and kind.name == "FLOAT":
            template = self._fitted("{}", kind)
        elif given.limit and kind.limit and kind.scale >= given.scale:
            template = self._fitted(f"{{}} * {10 ** (kind.scale - given.scale)}", kind)
        elif (given.name, kind.name) == ("VARCHAR", "DOUBLE"):
            template = f"{self._named(_number_in)}({{}})"
        else:
            raise UntranslatableError
        return self._unless_null(template, [value])

    def _function(self, name: str, parts: list[Code], kind: Kind) -> str:
        kinds = {part.kind for part in parts}
        is_number = all(each.limit or each.name in _FLOATS for each in (kind, *kinds))
        is_aligned = is_number and {each.scale for each in kinds} == {kind.scale}
        if name in ("greatest", "least") and is_aligned:
            text, *others = (part.text for part in parts)
            for other in others:
                one, two = self._variable(), self._variable()
                wins = f"{one} {'>' if name == 'greatest' else '<'} {two}"
                is_first = f"({two} := {other}) is None or {one} is not None and {wins}"
                text = f"({one} if ({one} := {text}) is {one} and ({is_first}) else {two})"
            return text
        if name in _COMPARISONS and len(kinds) == 1:
            template = f"{{}} {_COMPARISONS[name]} {{}}"
        elif name in ("+", "-") and is_aligned:
            template = self._fitted(f"{'{}' * (len(parts) - 1)} {name} {{}}", kind)
        elif name == "*" and is_number and sum(part.kind.scale for part in parts) == kind.scale:
            template = self._fitted("{} * {}", kind)
        elif name == "/" and kinds == {kind} and kind.name in _FLOATS:
            template = self._fitted("{} / {}", kind)
        elif name == "%" and kind.limit and is_aligned:
            template = f"{self._named(_remainder)}({{}}, {{}})"
        elif name == "abs" and is_aligned:
            template = self._fitted("abs({})", kind)
        elif function := _FUNCTIONS.get((name, parts[0].kind.name)):
            template = f"{self._named(function)}({', '.join(['{}'] * len(parts))})"
        else:
            raise UntranslatableError
        return self._unless_null(template, parts)

    def _fitted(self, template: str, kind: Kind) -> str:
        if kind.name == "FLOAT":
            return f"{self._named(_single)}({template})"
        return f"{self._named(_below)}({template}, {kind.limit})" if kind.limit else template

    def _unless_null(self, template: str, parts: list[Code]) -> str:
        if all(part.text in self.scope for part in parts):
            values = [part.text for part in parts]
            if any(self.scope[value] is None for value in values):
                return self._named(None)
            return self._named(eval(template.format(*values), self.scope))
        names = [part.text if part.text.isidentifier() else self._variable() for part in parts]
        # Every argument is computed, because one that fails decides the result too.
        nulls = " | ".join(
            f"({name} is None)" if name == part.text else f"(({name} := {part.text}) is None)"
            for name, part in zip(names, parts, strict=True)
            if self.scope.get(name) is None
        )
        return f"(None if {nulls} else {template.format(*names)})"

    def _one_of(self, sought: object, values: list[str], if_found: bool) -> str:
        """`if_found` if one of `values` is the one sought, else null if one is null."""
        name = self._variable()
        return (
            f"({if_found} if {sought} in ({name} := ({', '.join(values)},))"
            f" else None if None in {name} else {not if_found})"
        )

    def _named(self, value: Any) -> str:
        name = f"given_{next(self._numbers)}"
        self.scope[name] = value
        return name

    def _variable(self) -> str:
        return f"step_{next(self._numbers)}"
