"""The base of every value that is stored or sent between processes."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Hooks are short-lived, so a validator is built only for the types that a run touches.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """Return a copy with these fields changed."""
        if not changes.keys() <= self.__dict__.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(changes.keys() - self.__dict__)}")
        return self.model_copy(update=changes)
