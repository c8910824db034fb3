"""Turns keyword arguments into the binary's flags."""

import datetime
import json
from collections.abc import Iterable, Mapping
from typing import Any


def literal(value: Any) -> str:
    """Writes a setting's or a parameter's value as TOML, so that it keeps its type."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return literal(value.tolist())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(str(key))} = {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(literal, value)) + "]"
    raise TypeError(f"{value!r} cannot be the value of a setting or a parameter")


def flags(options: Mapping[str, Any]) -> list[str]:
    """`dry_run=True` is `--dry-run`. A list repeats its flag, and so does a dict, with `KEY=VALUE`."""
    words = []
    for name, value in options.items():
        flag = "--" + name.strip("_").replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            words.append(flag)
        elif name == "vary":
            words += [f"{flag}={key}={','.join(map(literal, items))}" for key, items in value.items()]
        elif name in ("set", "param"):
            words += [f"{flag}={key}={literal(item)}" for key, item in value.items()]
        elif isinstance(value, Mapping):
            words += [f"{flag}={key}={item}" for key, item in value.items()]
        else:
            words += [f"{flag}={item}" for item in (value if isinstance(value, list | tuple) else [value])]
    return words
