"""The footer, the help, the palette and docs/keys.md all come from the bindings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textual.binding import Binding
from textual.keys import key_to_character
from textual.screen import Screen

_NAMES = {
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "slash": "/",
    "minus": "-",
    "plus": "+",
}


class Action(NamedTuple):
    """Something the user can do, with the display names of all its keys."""

    keys: list[str]
    binding: Binding

    @property
    def short_name(self) -> str:
        """The footer's word for it, unless `about` says the same."""
        return self.binding.description if self.binding.tooltip else ""

    @property
    def about(self) -> str:
        return self.binding.tooltip or self.binding.description.capitalize()


def key_name(key: str) -> str:
    if key in _NAMES:
        return _NAMES[key]
    character = key_to_character(key) or ""
    return character if character.strip() and character.isprintable() else key


def own_bindings(kind: type) -> Iterable[Binding]:
    return Binding.make_bindings(vars(kind).get("BINDINGS", ()))


def _declared(kind: type) -> Iterator[Binding]:
    """The bindings of a class and its bases, without Textual's own for editing and focus."""
    for base in kind.__mro__:
        if base.__module__.startswith("spanpin_tui."):
            yield from own_bindings(base)


def actions(bindings: Iterable[Binding]) -> list[Action]:
    """Group bindings by their action. Those without a description are left out."""
    found: dict[str, Action] = {}
    for binding in bindings:
        names = found.setdefault(binding.action, Action([], binding)).keys
        if key_name(binding.key) not in names:
            names.append(key_name(binding.key))
    return [action for action in found.values() if action.binding.description]


def active_actions(screen: Screen[object]) -> list[Action]:
    """The actions that work now: the screen's, then the focused widget's, then the app's."""
    active = {(one.node, key, one.binding.action) for key, one in screen.active_bindings.items()}
    # The last two ancestors are the screen and the app.
    focused = screen.focused.ancestors_with_self[:-2] if screen.focused else []
    return actions(
        binding
        for node in (screen, *focused, screen.app)
        for binding in _declared(type(node))
        if (node, binding.key, binding.action) in active
    )
