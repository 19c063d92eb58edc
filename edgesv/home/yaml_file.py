"""Read a YAML file that a person wrote into a typed structure."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from edgesv.errors import ConfigError

LARGEST_BYTES = 64 * 1024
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


def typed(mapping: dict[str, Any], kind: type[T], path: Path) -> T:
    try:
        return msgspec.convert(mapping, kind, strict=False)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`").replace("Expected `bool`, got `str`", "Expected true or false")
        raise ConfigError(f"{path}: {message}") from error
