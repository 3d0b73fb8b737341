"""What the API's answers share."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator

from bot.store.tables import WriteState

_MOST_PRESSING_FIRST = (
    WriteState.REVIEW,
    WriteState.PARKED,
    WriteState.SENDING,
    WriteState.QUEUED,
    WriteState.DRY_RUN,
    WriteState.SENT,
    WriteState.REJECTED,
)


class Shape(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _encodable(cls, value: Any) -> Any:
        """Quotations and file names can hold half surrogates, which UTF-8 cannot."""
        if isinstance(value, list | tuple):
            return [cls._encodable(item) for item in value]
        return value.encode(errors="replace").decode() if isinstance(value, str) else value


class Action(Shape):
    id: int
    done_at: datetime
    actor: str
    action: str
    detail: str
    ticket: int | None
    key: str | None


class Feedback(Shape):
    id: int
    ticket: int
    key: str
    label: str
    applies: bool
    """False says "not this class", and nothing more."""
    author: str
    given_at: datetime
    source: str
    ignored_because: str | None
    """Why retraining leaves it out."""


def status_of(ticket_state: str, write_states: set[str]) -> str:
    if ticket_state == "parked":
        return ticket_state
    return next((state for state in _MOST_PRESSING_FIRST if state in write_states), ticket_state)
