"""What the API's answers share."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator


class Shape(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _encodable(cls, value: Any) -> Any:
        """Quotations and file names can hold half surrogates, which UTF-8 cannot."""
        if type(value) in (list, tuple):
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
