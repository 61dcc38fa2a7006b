"""RON as JSON values, by the rules of `interop/src/ron.rs`."""

import json
import re
from typing import Any

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+'|[\w+.-]+|\S""", re.DOTALL)
_ESCAPE = re.compile(r"\\u\{(\w+)\}|\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_ENDS = {"(": ")", "[": "]", "{": "}"}
_WORDS = {"None": None, "true": True, "false": False}


def parse(text: str) -> Any:
    """`()` and no text at all are `{}`, `(1)` is 1, and `Named(..)` is `{"Named": ..}`."""
    tokens = _TOKEN.findall(text)[::-1]
    try:
        value = _value(tokens) if tokens else {}
        if not tokens:
            return value
    except (IndexError, OverflowError, RecursionError, ValueError):
        pass
    raise ValueError(f"{text[:40]!r} is not RON")


def _value(tokens: list[str]) -> Any:
    token = tokens.pop()
    if token in _ENDS:
        return _group(tokens, _ENDS[token])
    if len(token) > 1 and token[0] in "\"'":
        return _ESCAPE.sub(_unescape, token[1:-1])
    if not token.isidentifier():
        return int(token) if token.lstrip("+-").isdigit() else float(token)
    if tokens[-1:] == ["("]:
        inner = _value(tokens)
        return inner if token == "Some" else {token: inner}
    return _WORDS.get(token, token)


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else _ESCAPED.get(match[2], match[2])


def _group(tokens: list[str], end: str) -> Any:
    items, table = [], {}
    while tokens[-1] != end:
        first = _value(tokens)
        if tokens[-1] == ":":
            tokens.pop()
            # A key inside a key would be quoted again at each level, which doubles its length.
            if not isinstance(first, str) and '\\"' in json.dumps(first):
                raise ValueError("a key has keys that are not text")
            table[first if isinstance(first, str) else json.dumps(first)] = _value(tokens)
        else:
            items.append(first)
        if tokens[-1] != end and tokens.pop() != ",":
            raise ValueError("a comma is missing")
    tokens.pop()
    if (table and end == "]") or (items and (table or end == "}")):
        raise ValueError("keys and items are mixed")
    if end == "]" or len(items) > 1:
        return items
    return items[0] if items else table
