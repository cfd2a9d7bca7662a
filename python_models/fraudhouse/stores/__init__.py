"""What the two servers write down, for each other and for the next build."""

from fraudhouse.stores.journal import StoreError
from fraudhouse.stores.review import ListEntry, ReviewStore, Verdict
from fraudhouse.stores.serve import Decision, Outcome, PostedLabel, ServeStore

__all__ = [
    "Decision",
    "ListEntry",
    "Outcome",
    "PostedLabel",
    "ReviewStore",
    "ServeStore",
    "StoreError",
    "Verdict",
]
