"""The OpenAI Agents SDK."""

from spanpin.conventions.dialect import Dialect

DIALECT = Dialect()
