"""Lists and objects in the cells of a table: JSON, or a Python or ClickHouse literal."""

import ast
import json
import warnings
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from spanpin.formats.limits import LITERAL_BYTES, MB
from spanpin.formats.normalising import BadRecordError, decode_json, structured

_NAMES = {"true": True, "false": False}


def nested(cell: Any) -> Any:
    """The list or object that a cell spells. Anything else stays as it is."""
    if type(cell) is not str or not cell.startswith(("{", "[")):
        return cell
    if not cell.startswith(("{'", "['", "[{'")):
        if (found := structured(cell)) is not cell:
            return found
    elif "\\'" not in cell:  # then most literals differ from JSON in their quotes alone
        with suppress(ValueError, RecursionError):
            return msgspec.json.decode(cell.replace('"', '\\"').replace("'", '"'))
    if len(cell) > LITERAL_BYTES:
        raise BadRecordError(f"a cell that is not JSON is larger than {LITERAL_BYTES // MB} MB")
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints the objects of an array without commas.
            tree = ast.parse(cell.replace("}\n {", "}, {"), mode="eval")
        return decode_json(json.dumps(_literal(tree.body), default=repr))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return cell


def _literal(node: ast.expr) -> Any:
    """Nothing is run: `array([…])` and `Timestamp('…')` stand for their first argument."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {key and _literal(key): _literal(v) for key, v in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Attribute(attr="datetime"), args=parts):
            return datetime(*map(_literal, parts)).isoformat()
        case ast.Call(args=[argument, *_]):
            return _literal(argument)
        case ast.Name(id=name):
            return _NAMES.get(name)
    return ast.literal_eval(node)
