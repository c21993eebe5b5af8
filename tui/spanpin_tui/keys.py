"""The footer, the help, the palette and docs/keys.md all come from the bindings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textual.binding import Binding
from textual.keys import key_to_character
from textual.screen import Screen

_NAMES = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", "slash": "/"}


class Action(NamedTuple):
    keys: list[str]
    binding: Binding

    @property
    def about(self) -> str:
        return self.binding.tooltip or self.binding.description.capitalize()


def key_name(key: str) -> str:
    character = key_to_character(key) or ""
    return _NAMES.get(key) or (character if character.strip() and character.isprintable() else key)


def own_bindings(kind: type) -> Iterable[Binding]:
    return Binding.make_bindings(vars(kind).get("BINDINGS", ()))


def _declared(kind: type) -> Iterator[Binding]:
    """Ours only, in their order: Textual's keys for editing and focus need no mention."""
    for base in kind.__mro__:
        if base.__module__.startswith("spanpin_tui."):
            yield from own_bindings(base)


def actions(bindings: Iterable[Binding]) -> list[Action]:
    """One for each action, with all of its keys."""
    found: dict[str, Action] = {}
    for binding in bindings:
        names = found.setdefault(binding.action, Action([], binding)).keys
        if key_name(binding.key) not in names:
            names.append(key_name(binding.key))
    return [action for action in found.values() if action.binding.description]


def active_actions(screen: Screen[object]) -> list[Action]:
    active = {(one.node, key, one.binding.action) for key, one in screen.active_bindings.items()}
    focused = screen.focused.ancestors_with_self[:-2] if screen.focused else []
    return actions(
        binding
        for node in (screen, *focused, screen.app)
        for binding in _declared(type(node))
        if (node, binding.key, binding.action) in active
    )
