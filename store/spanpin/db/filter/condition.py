"""A piece of SQL with its parameters."""

from typing import Any

from msgspec import Struct


class Condition(Struct):
    sql: str = "true"
    parameters: list[Any] = []

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"({self.sql} AND {other.sql})", self.parameters + other.parameters)

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(f"({self.sql} OR {other.sql})", self.parameters + other.parameters)

    def __invert__(self) -> "Condition":
        return Condition(f"NOT coalesce({self.sql}, false)", self.parameters)
