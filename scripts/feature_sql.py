"""Renders `fh_features` for either engine without dbt, to time it or to run it on given tables."""

import re
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from dbt_common.clients.jinja import get_environment

from fraudhouse.features.passes import feature_plan
from fraudhouse.features.phrases import Feature
from fraudhouse.paths import shipped


class _ReturnError(Exception):
    """How a dbt macro returns a value."""


def features_sql(
    features: Iterable[Feature], engine: str, span: tuple[int, int] | None = None
) -> str:
    """The query reads the tables `fh_window` and `fh_label_changes`.

    `span` is the first and last second of a refresh's targets.
    """
    project, macros = shipped("dbt_project"), SimpleNamespace()
    plan = feature_plan(features)
    macros.settings = lambda: {"feature_plan": plan}
    macros.built_value = lambda _model, _column: None

    def dispatch(name: str, _package: str) -> Any:
        return getattr(macros, f"{engine}__{name}", None) or getattr(macros, f"default__{name}")

    context = {
        "fraudhouse": macros,
        "adapter": SimpleNamespace(dispatch=dispatch),
        "modules": SimpleNamespace(re=re),
        "ref": lambda _package, name: name,
        "return": _return,
    }

    def template(path: str) -> Any:
        return get_environment().from_string((project / path).read_text(), globals=context)

    for file in ("dialect", "dialect_spark", "features"):
        for name, macro in vars(template(f"macros/{file}.sql").module).items():
            setattr(macros, name.removeprefix("dbt_macro__"), _returning(macro))
    macros.target_span = lambda: span and dict(zip(("first", "last"), span, strict=True))
    return template("models/features/fh_features.sql").render(context)


def _return(value: Any) -> None:
    raise _ReturnError(value)


def _returning(macro: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        try:
            return macro(*arguments)
        except _ReturnError as returned:
            return returned.args[0]

    return call
