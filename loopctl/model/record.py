"""The base of every value that is stored or sent between processes."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Hooks are short-lived, so a validator is built only for the types that a run touches.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
