"""How an option is declared. The CLI, the Python API and their help all follow from that."""

import functools
import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import FrozenInstanceError, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from recsql.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


@dataclass(frozen=True)
class Kind:
    """The values that an option takes."""

    annotation: str
    # Completes "--option is ...".
    expected: str
    accepts: Callable[[Any], object]
    # Makes a plain Python value of an accepted one.
    plain: Callable[[Any], Any] = lambda value: value
    # On the command line: the option's words, and what reads each one.
    metavar: str = ""
    parse: Callable[[str], Any] = str
    repeatable: bool = False

    def read(self, word: str) -> Any:
        """A word of the command line. One that cannot be parsed goes on as it is, to the check."""
        with suppress(ValueError):
            return self.parse(word)
        return word

    def checked(self, name: str, value: object) -> Any:
        with suppress(TypeError, ValueError, OverflowError, LookupError):
            if self.accepts(value):
                return self.plain(value)
        shown = type(value).__name__ if hasattr(value, "columns") else repr(value)
        raise UsageError(f"{name} is {self.expected}, not {shown}.")


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _is_boolean(value: object) -> bool:
    # NumPy's booleans are no subclass of Python's.
    return type(value).__name__ in ("bool", "bool_")


FLAG = Kind("bool", "True or False", _is_boolean, bool)
# A flag that also has a --no- form.
SWITCH = Kind("bool", "True or False", _is_boolean, bool, parse=bool)
COLUMN = Kind(
    "str | int",
    "a name, or a position from 1",
    lambda value: isinstance(value, str | Integral) and not isinstance(value, bool),
    lambda value: value if isinstance(value, str) else int(value),
    "COL",
)
PATH = Kind(
    "str | PathLike[str]", "a path", lambda it: isinstance(it, str | os.PathLike), metavar="FILE"
)
SOURCE = Kind(
    "Source",
    "a path or a frame",
    lambda value: isinstance(value, str | os.PathLike) or hasattr(value, "columns"),
    metavar="FILE",
)


def text(metavar: str, expected: str = "some text") -> Kind:
    return Kind("str", expected, lambda value: isinstance(value, str) and value, metavar=metavar)


def choice(*names: str) -> Kind:
    return Kind(
        f"Literal{list(names)}",
        f"one of {', '.join(names)}",
        lambda value: isinstance(value, str) and value in names,
        metavar=f"[{'|'.join(names)}]",
    )


def whole(low: int, high: int = 2**31 - 1, metavar: str = "N") -> Kind:
    return Kind(
        "int",
        f"a whole number from {low:,} to {high:,}",
        lambda value: (
            is_number(value) and isinstance(value, Integral) and low <= int(value) <= high
        ),
        int,
        metavar,
        int,
    )


def number(expected: str, holds: Callable[[float], bool], metavar: str = "NUMBER") -> Kind:
    return Kind(
        "float", expected, lambda value: is_number(value) and holds(value), float, metavar, float
    )


def listed(values: Any) -> list[Any]:
    """One value, or several."""
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if several else [values]


def repeated(kind: Kind) -> Kind:
    """Any number of values. On the command line, the option is given once for each."""
    return Kind(
        f"{kind.annotation} | Iterable[{kind.annotation}]",
        f"{kind.expected}, or a list of such",
        lambda values: all(map(kind.accepts, values)),
        lambda values: tuple(map(kind.plain, values)),
        kind.metavar,
        kind.parse,
        repeatable=True,
    )


def axis(kind: Kind) -> Kind:
    """The values of one side of a grid. On the command line, commas part them."""
    return Kind(
        f"{kind.annotation} | Iterable[{kind.annotation}]",
        f"one or more values, each {kind.expected}",
        lambda values: values and all(map(kind.accepts, values)),
        lambda values: tuple(dict.fromkeys(map(kind.plain, values))),
        "A,B,...",
        lambda words: [kind.read(word.strip()) for word in words.split(",")],
    )


def flag_of(name: str) -> str:
    return f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: Kind
    about: str
    # What the help gives as the default, where that is no value.
    otherwise: str = ""

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def help(self) -> str:
        shown = self.otherwise or self.default
        if self.kind is SWITCH and not self.otherwise:
            shown = self.name if self.default else f"no-{self.name}"
        unset = shown is None or shown is False or shown == ()
        return self.about if unset else f"{self.about}  [default: {shown}]"

    def checked(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        several = "| Iterable[" in self.kind.annotation
        return self.kind.checked(self.flag, listed(value) if several else value)


def option(default: Any, kind: Kind, about: str, otherwise: str = "") -> Any:
    """A field of an `Options` class."""
    return field(default=default, metadata={"kind": kind, "about": about, "otherwise": otherwise})


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """Options that belong together: each subclass is a frozen dataclass, checked when it is made.

    The methods are written here, because generating them for each class would slow every start.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclass(init=False, repr=False, eq=False)(cls)

    def __init__(self, **given: Any) -> None:
        for name, declared in self.declared().items():
            vars(self)[name] = declared.checked(given.pop(name, declared.default))
        if given:
            raise TypeError(f"{type(self).__name__} has no option {next(iter(given))}.")
        self.check()

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(name)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def check(self) -> None:
        """Refuses options that do not go together."""

    @classmethod
    def declared(cls, *without: str) -> dict[str, Option]:
        return {
            it.name: Option(it.name, it.default, **it.metadata)
            for it in fields(cls)
            if it.name not in without
        }

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return {it.name: options[it.name] for it in fields(cls) if it.name in options}

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        return cls(**cls.given(options))


def refuse(options: Mapping[str, Any], names: Iterable[str], reason: str) -> None:
    """An option that would have no effect is an error. `reason` follows the option's name."""
    for name in names:
        value = options.get(name)
        # False is a flag that is not set, except where it has a --no- form.
        unset = value is None or (value is False and name not in ("header", "clip", "recenter"))
        if not unset and not (isinstance(value, tuple | list) and not value):
            raise UsageError(f"{flag_of(name)} {reason}")


def takes(declared: Mapping[str, Option]) -> Callable[[Function], Function]:
    """Gives a function's `**options` these names, in its signature and its help too."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            for name in options:
                require(
                    name in declared or name in own,
                    f"There is no option {name!r}. Choose from {', '.join(declared)}.",
                )
            return function(*arguments, **options)

        signature = inspect.signature(function)
        own = {name: it for name, it in signature.parameters.items() if it.kind != it.VAR_KEYWORD}
        keywords = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=it.default,
                annotation=it.kind.annotation + " | None" * (it.default is None),
            )
            for name, it in declared.items()
            if name not in own
        ]
        lines = (f"    {name}: {it.about}" for name, it in declared.items())
        vars(checked)["__signature__"] = signature.replace(parameters=[*own.values(), *keywords])
        checked.__doc__ = "\n".join(
            [inspect.cleandoc(function.__doc__ or ""), "", "Options:", *lines]
        )
        return checked  # type: ignore[return-value]

    return decorate
