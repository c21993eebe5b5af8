"""LangSmith."""

from spanpin.conventions.dialect import Dialect

DIALECT = Dialect()
