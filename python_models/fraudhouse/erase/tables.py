"""What each history table has to do with a transaction. An erasure is driven by this alone."""

from typing import NamedTuple


class Ties(NamedTuple):
    """The columns that tie a table's rows to what is erased. A row goes if any of them does."""

    #: The number of a stored transaction or report.
    row: str | None = None
    #: The number of a line that brought a label, which an unload may take without its payment.
    label: str | None = None
    #: A transaction's id and its load. After an unload, another load may have the same id.
    stored: tuple[str, str] | None = None
    #: A transaction's id, which goes when no stored transaction has it any more.
    transaction: str | None = None
    #: A load, all of whose rows here go when it is withdrawn.
    load: str | None = None
    #: An entity's name, and its id.
    entity: tuple[str, str] | None = None
    #: A time by which the row expires, in seconds or as a date.
    second: str | None = None
    day: str | None = None
    #: The id of another transaction. The row stays, without that id.
    refers: str | None = None
    #: Free text. The row stays, without the forgotten ids that it names.
    text: str | None = None


#: For a table of counts, settings or models, which names no transaction and no entity.
NONE = Ties()
_STORED = ("transaction_id", "load_id")

TIES = {
    "fh_transactions": Ties(row="row_id"),
    "fh_amendments": Ties(row="transaction_row_id", load="load_id"),
    "fh_label_events": Ties(label="row_id", transaction="transaction_id"),
    "fh_label_reports": Ties(row="row_id", text="note"),
    "fh_rejected_rows": Ties(transaction="transaction_id", second="occurred_second", text="reason"),
    "fh_feature_values": Ties(stored=_STORED),
    "fh_scores": Ties(stored=_STORED, refers="confirmed_fraud_id"),
    "fh_decisions": Ties(transaction="transaction_id", load="load_id", text="reasons"),
    "fh_alert_candidates": Ties(row="row_id", refers="confirmed_fraud_id"),
    "fh_alerts": Ties(row="row_id", refers="confirmed_fraud_id"),
    "fh_reasons": Ties(row="row_id", text="reason"),
    "fh_links": Ties(row="row_id", stored=("linked_id", "linked_load_id")),
    "fh_list_changes": Ties(entity=("entity", "value")),
    "fh_drift_bins": Ties(load="load_id", day="day"),
    "fh_basis": NONE,
    "fh_column_changes": NONE,
    "fh_erasures": NONE,
    "fh_evaluation_details": NONE,
    "fh_expired_days": NONE,
    "fh_expired_pace": NONE,
    "fh_loads": NONE,
    "fh_metrics": NONE,
    "fh_model_features": NONE,
    "fh_models": NONE,
    "fh_profiles": NONE,
    "fh_promotions": NONE,
    "fh_repeats": NONE,
    "fh_rule_starts": NONE,
    "fh_runs": NONE,
    "fh_validations": NONE,
    "fh_withdrawals": NONE,
    # Format 1's reasons and links, until its first run has moved them.
    "fh_findings": Ties(row="row_id", stored=("linked_id", "load_id"), text="words"),
}
