"""Read a YAML file that a person wrote into a typed structure."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from edgesv.errors import ConfigError

LARGEST_BYTES = 64 * 1024
PLAIN_WORDS = {
    "`bool`": "true or false",
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text",
    "`str | null`": "text",
    "`object`": "`key: value` lines",
    "`object | null`": "`key: value` lines",
    "`array`": "a list",
    "Object contains ": "",
    "Object missing": "missing",
}
T = TypeVar("T")


class _Loader(yaml.BaseLoader):
    """Every scalar stays text until its key's type is known: `017` is not octal, nor a door called `no` false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        mapping = super().construct_mapping(node, deep)
        return {key: value for key, value in mapping.items() if value not in ("", "~", "null")}


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise ConfigError(f"{path}: larger than {LARGEST_BYTES // 1024} KiB")
        document = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConfigError(f"{path}{line}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise ConfigError(f"{path}: not UTF-8 text ({error})") from error
    except RecursionError as error:
        raise ConfigError(f"{path}: nested too deeply") from error
    if not isinstance(document, dict):
        raise ConfigError(f"{path}: expected lines of `key: value`, but the file is empty or holds something else")
    return document


def _as_typed(value: Any, kind: inspect.Type) -> Any:
    """The ways in which people write booleans and numbers, where the key's type says that one is meant."""
    kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        kinds = {field.name: field.type for field in kind.fields}
        return {key: _as_typed(inner, kinds[key]) if key in kinds else inner for key, inner in value.items()}
    if not isinstance(value, str):
        return value
    if isinstance(kind, inspect.BoolType):
        return yaml.SafeLoader.bool_values.get(value.lower(), value)
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        with suppress(ValueError):
            return float(value)
    return value


def _choices(where: str, kind: inspect.Type) -> tuple[object, ...]:
    for key in where.split("."):
        fields = getattr(kind, "fields", ())
        kind = next((field.type for field in fields if field.name == key), kind)
        kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    return getattr(kind, "values", ())


def typed(mapping: dict[str, Any], kind: type[T], path: Path) -> T:
    shape = inspect.type_info(kind)
    try:
        return msgspec.convert(_as_typed(mapping, shape), kind, strict=False)
    except msgspec.ValidationError as error:
        message, _, where = str(error).removesuffix("`").partition(" - at `$.")
        if choices := _choices(where, shape):
            message = f"Expected one of {', '.join(map(str, choices))}"
        for jargon, words in PLAIN_WORDS.items():
            message = message.replace(jargon, words)
        raise ConfigError(f"{path}: {message}" + (f" at `{where}`" if where else "")) from error
