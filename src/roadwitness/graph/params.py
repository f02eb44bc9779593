"""Typed parameters, each with its unit, range and description."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Params(BaseModel):
    """Base of every stage's parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=())


def number(default: float | None, unit: str, low: float, high: float, description: str) -> Any:
    return Field(default, ge=low, le=high, description=description, json_schema_extra={"unit": unit})


def option(default: str | bool, description: str) -> Any:
    return Field(default, description=description)
