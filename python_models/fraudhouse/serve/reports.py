"""The bodies that tell what became of a payment."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, ValidationError

from fraudhouse.load.masking import is_word_like
from fraudhouse.serve.calls import Reply


class Report(BaseModel):
    # A misspelt `reported_at` must not pass for none.
    model_config = ConfigDict(extra="forbid")

    transaction_id: str | StrictInt = Field(
        description="The payment's id, as you sent it or as it was answered.", examples=["p1"]
    )

    @classmethod
    def read(cls, body: bytes) -> Self | Reply:
        try:
            return cls.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            problem = error.errors()[0]
        if not problem["loc"]:
            return Reply.refusal(422, "The body is not a JSON object.")
        field = str(problem["loc"][0])
        if field in cls.model_fields:
            return Reply.refusal(422, f"{field}: {problem['msg']}.", field)
        return Reply.refusal(
            422,
            f"The only fields are {', '.join(cls.model_fields)}.",
            field if field.isidentifier() and is_word_like(field) else None,
        )


class OutcomeReport(Report):
    status: str | StrictInt = Field(
        description="`approved`, `declined`, or what your files have for one of them.",
        examples=["declined"],
    )


class LabelReport(Report):
    is_fraud: bool
    reported_at: str | StrictInt | float | None = Field(
        None,
        description="When it became known, written as a payment's time is. By default, now.",
        examples=[None],
    )
