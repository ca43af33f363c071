"""Typed views of stored JSON, in which one bad value costs only itself."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticUseDefault


def _with_offset(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.astimezone()


Count = Annotated[int, Field(ge=0, le=10**15)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
# Read from ISO 8601 (local time if it has no offset) or an epoch number, and written as ISO 8601 with an offset.
Moment = Annotated[datetime, AfterValidator(_with_offset), PlainSerializer(datetime.isoformat)]


class Record(BaseModel):
    """A stored object in which a field's default stands in for a null or unusable value. Unknown keys are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @classmethod
    def read(cls, document: object) -> Self:
        return cls.model_validate(document, context=[])

    @classmethod
    def is_sound(cls, document: object) -> bool:
        """Whether reading it loses nothing."""
        lost: list[object] = []
        cls.model_validate(document, context=lost)
        return not lost

    @model_validator(mode="before")
    @classmethod
    def _empty_unless_an_object(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, dict | cls):
            return value
        if value is not None and info.context is not None:
            info.context.append(value)
        return {}

    @field_validator("*", mode="wrap")
    @classmethod
    def _default_unless_usable(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return validate(value)
        except (ValidationError, OverflowError):
            if value is not None and info.context is not None:
                info.context.append(value)
            raise PydanticUseDefault from None
