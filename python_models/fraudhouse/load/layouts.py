"""From the settings to each source's layout: its fields, and how its values are written."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fraudhouse.errors import FraudhouseError
from fraudhouse.load.chunks import Columns, plain_name
from fraudhouse.load.expressions import Expression
from fraudhouse.load.fields import MODELLED, OUTCOME, Field, report_fields, transaction_fields
from fraudhouse.load.secrets import plain_secret
from fraudhouse.settings.sources import Files, LabelFeed, RowForm, SourceSettings, TimeForm

TRANSACTIONS = "transactions"


@dataclass(frozen=True)
class Layout:
    #: `transactions`, or a feed's name.
    source: str
    fields: list[Field]
    #: What a row's key is made from where it has no id: always in a feed.
    identity: list[Field]
    files: Files
    times: TimeForm
    label_values: Mapping[str, str]
    expressions: Mapping[str, Expression]
    #: Which rows are wanted.
    where: Expression | None
    not_card_numbers: Collection[str]
    status_values: Mapping[str, str]
    #: A feed's kind, or None for the transactions.
    kind: str | None
    #: In a sheet of verdicts, a row that was left blank says nothing.
    skips_blank_labels: bool = False

    @property
    def is_feed(self) -> bool:
        return self.source != TRANSACTIONS

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        """The file's columns that each field is made from."""
        return {field.name: self.inputs_of([field]) for field in self.fields}

    def of_kinds(self, *kinds: str) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]

    def inputs_of(self, fields: list[Field]) -> list[str]:
        """The file's columns that `fields` are made from."""
        names = []
        for column in (column for field in fields for column in field.columns):
            names += self.expressions[column].inputs if column in self.expressions else [column]
        return list(dict.fromkeys(names))

    def columns(self, optional: Collection[str] = ()) -> Columns:
        """What to read of a file. It may lack what only the fields named `optional` need."""
        filtered = self.where.inputs if self.where else []
        needed = self.inputs_of([field for field in self.fields if field.name not in optional])
        wanted = list(dict.fromkeys(self.inputs_of(self.fields) + filtered))
        return Columns(wanted, optional=set(wanted) - {*needed, *filtered})


def identity_fields(settings: SourceSettings) -> list[Field]:
    """What a new warehouse derives its ids from."""
    fields = [] if settings.id else transaction_fields(settings)
    fields = [field for field in fields if field.kind not in (*OUTCOME, "last_four", "status")]

    def is_secret(column: str) -> bool:
        sql = settings.expressions.get(column)
        return any(map(plain_secret, [column, *(Expression(column, sql).inputs if sql else [])]))

    # Three digits could be worked out again from a digest that has no key. A card's has one.
    return [f for f in fields if f.kind == "card" or not any(map(is_secret, f.columns))]


def transaction_layout(settings: SourceSettings, identity: list[Field]) -> Layout:
    fields = transaction_fields(settings)
    if not any(field.kind in MODELLED for field in fields):
        raise FraudhouseError(
            "No column has a role to learn from. Set `amount`, `numeric` or `categorical` under"
            " `vars: fraudhouse:` in dbt_project.yml, or let `fraudhouse init` propose roles."
        )
    # A role that was given up is still read, since the ids of stored rows were made from it.
    identity = [f if f in fields else f._replace(name=f"former_{f.name}") for f in identity]
    layout = Layout(
        source=TRANSACTIONS,
        fields=[field for field in identity if field not in fields] + fields,
        identity=identity,
        files=settings.transactions,
        times=settings,
        label_values=settings.label_values,
        **_row_form(settings),
        not_card_numbers=settings.not_card_numbers,
        status_values=settings.status_values,
        kind=None,
    )
    _refuse_sight_of_the_label(layout)
    return layout


def feed_layout(feed: LabelFeed, settings: SourceSettings) -> Layout:
    fields = report_fields(feed, settings)
    zone = feed.timezone if "timezone" in feed.model_fields_set else settings.timezone
    return Layout(
        source=feed.title,
        fields=fields,
        identity=fields,
        files=feed,
        times=feed.model_copy(update={"timezone": zone}),
        label_values=feed.values,
        **_row_form(feed),
        not_card_numbers=settings.not_card_numbers,
        status_values={},
        kind=feed.kind,
        skips_blank_labels=feed.kind == "verdicts" and not feed.lists_every_fraud,
    )


def _row_form(form: RowForm) -> dict[str, Any]:
    return {
        "expressions": {name: Expression(name, sql) for name, sql in form.expressions.items()},
        "where": Expression("where", form.where, setting="") if form.where else None,
    }


def _refuse_sight_of_the_label(layout: Layout) -> None:
    outcome = layout.of_kinds(*OUTCOME)
    others = [field for field in layout.fields if field.kind not in (*OUTCOME, "status")]
    modelled = [column for field in layout.of_kinds(*MODELLED) for column in field.columns]
    hidden = [*layout.inputs_of(outcome), *(name for field in outcome for name in field.columns)]
    hidden += [name for field in layout.of_kinds("status") for name in field.columns]
    # An expression for the label may read a modelled column, which is no secret.
    secret = set(map(plain_name, hidden)) - set(map(plain_name, modelled))
    for column in (column for field in others for column in field.columns):
        inputs = layout.expressions[column].inputs if column in layout.expressions else []
        if seen := [name for name in inputs if plain_name(name) in secret]:
            raise FraudhouseError(
                f"Setting `expressions.{column}` reads {seen[0]!r}, which tells the outcome."
                " A model that sees the outcome learns nothing else: leave it out."
            )
