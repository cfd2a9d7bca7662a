"""Columns that the user defines by a SQL expression over the row."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.cards import redact
from fraudhouse.load.engine import query, query_column
from fraudhouse.load.masking import unquoted

# These reach other rows, or columns that the expression does not name.
_BEYOND_THE_ROW = ("SUBQUERY", "WINDOW", "STAR", "POSITIONAL_REFERENCE", "PARAMETER")
_CLOCK = re.compile("current_(date|time|timestamp)|localtimestamp", re.IGNORECASE)


class Expression:
    def __init__(self, name: str, sql: str, setting: str = "expressions") -> None:
        self.name = name
        self.setting = setting
        self.select = f"select (\n{sql}\n)"
        tree = _parsed(self.select)
        if tree["error"]:
            raise self._error(tree["error_message"])
        root = tree["statements"][0]["node"]
        nodes = list(_nodes(root))
        if (
            len(tree["statements"]) > 1
            or len(root.get("select_list", ())) != 1
            or root["from_table"]["type"] != "EMPTY"
            or any(node["class"] in _BEYOND_THE_ROW for node in nodes)
        ):
            raise self._error(
                "write one expression that uses columns by their names, such as `amount > 100`."
                " It is computed for each row separately, so it cannot hold a subquery, a window"
                " function or `*`"
            )
        #: The file's columns that it reads. It is shown no others.
        self.inputs = list({name.lower(): name for name in _references(root)}.values())
        refused = [f"{node['function_name']}()" for node in nodes if _is_impure(node)]
        # SQL writes these without brackets. In double quotes, each is a column like any other.
        refused += [n for n in self.inputs if _CLOCK.fullmatch(n) and f'"{n}"' not in sql]
        if refused:
            raise self._error(
                f"{refused[0]} cannot be used, because the result must follow from the row alone,"
                " not from other rows, chance, the clock or the session. For a span of time,"
                " subtract two of the row's own times, or write out a date"
            )

    def evaluate(self, inputs: dict[str, pa.Array], rows: int) -> pa.Array:
        batch = pa.table({**inputs, " row": pa.nulls(rows, pa.int8())})
        try:
            return query_column(f"{self.select} from batch", batch)
        except duckdb.Error as error:
            cause = redact(str(error)).partition("\n")[0][:200]
            is_about_sql = isinstance(error, duckdb.BinderException | duckdb.CatalogException)
            if not is_about_sql and any(each.null_count < rows for each in inputs.values()):
                cause = unquoted(cause)
            raise self._error(
                f"{cause.rstrip('.')}. A column is text unless it has a numeric role. To"
                " calculate with text, convert it first, as in `try_cast(fee as double) * 2`"
            ) from None

    def _error(self, cause: str) -> FraudhouseError:
        return FraudhouseError(
            f"Setting `{'.'.join(filter(None, [self.setting, self.name]))}`: {cause}."
        )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)


def _parsed(select: str) -> dict[str, Any]:
    parsed = query("select json_serialize_sql(cast($text as varchar))", text=select)
    return json.loads(parsed[0][0].as_py())


def _references(tree: Any, bound: frozenset[str] = frozenset()) -> Iterator[str]:
    """The names that a tree reads. A lambda's own are known only inside it."""
    if isinstance(tree, dict) and tree.get("class") == "COLUMN_REF":
        if tree["column_names"][0].lower() not in bound:
            yield tree["column_names"][0]
    elif isinstance(tree, dict | list):
        if isinstance(tree, dict) and "lhs" in tree:
            bound |= {name.lower() for name in _references(tree["lhs"])}
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _references(child, bound)


def _is_impure(node: dict[str, Any]) -> bool:
    name = node.get("function_name", "").lower()
    if name == "age":  # With one time it counts to today, although the catalogue calls it stable.
        return len(node.get("arguments") or node.get("children", ())) < 2
    return bool(name) and (name in _impure_functions() or _is_impure_macro(name))


@cache
def _is_impure_macro(name: str) -> bool:
    """A macro is judged by its body, in which any name but a parameter's reads the session."""
    for parameters, body in _macros().get(name, ()):
        tree = _parsed(f"select {body}")
        inner = [node for node in _nodes(tree) if node.get("function_name") != name]
        if set(_references(tree)) - set(parameters) or any(
            node["class"] in _BEYOND_THE_ROW or _is_impure(node) for node in inner
        ):
            return True
    return False


@cache
def _catalogue() -> pa.Table:
    return query(
        "select function_name, parameters, macro_definition,"
        " function_type = 'aggregate' or stability = 'VOLATILE'"
        # What reads a time, as + and year() do, is in this class only for the session's time zone.
        # That is UTC wherever a user's SQL runs.
        " or (stability = 'CONSISTENT_WITHIN_QUERY'"
        "     and not regexp_matches(parameter_types::varchar || return_type, 'TIME|DATE'))"
        " or (stability = 'CONSISTENT_WITHIN_QUERY' and len(parameters) = 0) as is_impure"
        " from duckdb_functions() where is_impure or function_type = 'macro'"
    )


@cache
def _impure_functions() -> frozenset[str]:
    found = _catalogue().filter(pc.field("is_impure"))["function_name"].to_pylist()
    return frozenset(found) - {"error"} | {"unnest", "unlist", "version"}


@cache
def _macros() -> dict[str, list[tuple[list[str], str]]]:
    bodies = defaultdict(list)
    for row in _catalogue().filter(pc.field("macro_definition").is_valid()).to_pylist():
        bodies[row["function_name"]].append((row["parameters"], row["macro_definition"]))
    return bodies
