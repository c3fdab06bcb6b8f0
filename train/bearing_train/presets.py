"""Settings as validated TOML presets: shipped ones by name, a user's own by path."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from bearing_edge.errors import BearingEdgeError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class Settings(BaseModel):
    """The base of every table in a preset. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def load_preset(kind: type[S], folder: Path, preset: str = "default", overrides: Iterable[str] = ()) -> S:
    """`preset` names a file in `folder` or is a path. It may start from a shipped one with `extends = "NAME"`."""
    values = _read(folder, preset)
    if "extends" in values:
        base = _read(folder, str(values.pop("extends")))
        values = base | values
    return _validate(kind, values | dict(map(_parse_override, overrides)))


def changed(settings: S, changes: Mapping[str, Any]) -> S:
    """A validated copy with some values replaced, by dotted key such as `training.epochs`."""
    return _validate(type(settings), {**dict(_flatten(settings.model_dump())), **changes})


def as_toml(settings: Settings) -> str:
    values = _flatten(settings.model_dump(mode="json", exclude_none=True))
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values)


def problems(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}".removeprefix(": ") for each in error.errors())


def _read(folder: Path, preset: str) -> dict[str, Any]:
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = shipped.get(preset, Path(preset))
    if not path.is_file():
        raise BearingEdgeError(f"No preset '{preset}'. Give a TOML file or one of: {', '.join(shipped)}.")
    try:
        return dict(_flatten(tomllib.loads(path.read_text(encoding="utf-8"))))
    except ValueError as error:
        raise BearingEdgeError(f"The preset {path} is not valid TOML: {error}.") from error


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise BearingEdgeError(f"--set {text} has no value. Write KEY=VALUE, such as training.epochs=10.")
    with suppress(tomllib.TOMLDecodeError):
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    return key.strip(), value


def _flatten(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _validate(kind: type[S], values: Mapping[str, Any]) -> S:
    tables: dict[str, Any] = {}
    for dotted, value in values.items():
        *names, key = dotted.split(".")
        table = tables
        for name in names:
            table = table.setdefault(name, {})
            if not isinstance(table, dict):
                raise BearingEdgeError(f"There is no setting {dotted}: {name} is a value, not a table.")
        table[key] = value
    try:
        return kind.model_validate(tables)
    except ValidationError as error:
        raise BearingEdgeError(f"Bad settings ({problems(error)}). Correct the preset or --set.") from error
