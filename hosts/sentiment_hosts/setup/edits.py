"""Changes to a JSON document that leave the rest of it alone, and can be taken back."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

Document = dict[str, Any]


class WrongShape(ValueError):
    """The document has another kind of value where an edit needs an object or a list."""


@dataclass(frozen=True)
class Edit:
    """Set the value at `keys` or, with `append`, add it to the list there."""

    keys: tuple[str, ...]
    value: Any
    append: bool = False
    marker: str | None = None
    """Text by which our item or entry is known, even after the user has adjusted it."""
    required: bool = False
    """The format needs this key. The user's value stands, and it stays while any other key does."""

    displaced: list[Any] = field(default_factory=list)
    """Once made: the value or the items that were there before."""
    existing_keys: int = 0
    """Once made: how many of `keys` were there before."""

    def __str__(self) -> str:
        sign = "+=" if self.append else "="
        return f"{'.'.join(self.keys)} {sign} {json.dumps(self.value)}"

    def make(self, document: Document) -> "Edit":
        """Change `document`, and return this edit with what `undo` needs."""
        *parents, last = self.keys
        holder, existing = document, 0
        for depth, key in enumerate(parents, 1):
            existing += key in holder
            holder = holder.setdefault(key, {})
            if not isinstance(holder, dict):
                raise WrongShape(f"{'.'.join(parents[:depth])} should be an object")
        existing += last in holder
        if not self.append:
            displaced = [holder[last]] if last in holder else []
            holder[last] = displaced[0] if self.required and displaced else self.value
        elif isinstance(items := holder.get(last, []), list):
            displaced, others = self._part(items)
            holder[last] = [*others, self.value]
        else:
            raise WrongShape(f"{'.'.join(self.keys)} should be a list")
        if self.marker:  # What a set-up left before its receipt was lost is not the user's.
            displaced = [each for each in displaced if not _holds(each, self.value)]
        return replace(self, displaced=displaced, existing_keys=existing)

    def undo(self, document: Document) -> None:
        *parents, last = self.keys
        holder = lookup(document, *parents)
        if not isinstance(holder, dict) or (self.required and len(holder) > 1):
            return
        if not self.append:
            if self.displaced and last in holder:
                holder[last] = self.displaced[0]
            else:
                holder.pop(last, None)
        elif isinstance(holder.get(last), list):
            _, others = self._part(holder[last])
            holder[last] = others + self.displaced
        for depth in range(len(self.keys), self.existing_keys, -1):
            if lookup(document, *self.keys[:depth]) in ({}, []):
                del lookup(document, *self.keys[: depth - 1])[self.keys[depth - 1]]

    def is_in(self, document: Document) -> bool:
        found = lookup(document, *self.keys)
        if not self.append:
            if self.marker:
                return _holds(found, self.value)
            return found is not None if self.required else bool(found == self.value)
        return isinstance(found, list) and any(map(self._is_ours, found))

    def additions_in(self, document: Document, earlier: "Edit | None") -> Document:
        """The fields that the user has added to our entry, such as a list of forbidden tools."""
        found = lookup(document, *self.keys)
        if not (self.marker and isinstance(found, dict) and (earlier or self._is_ours(found))):
            return {}
        ours = self.value.keys() | (earlier.value if earlier else {})
        return {name: value for name, value in found.items() if name not in ours}

    def _is_ours(self, item: object) -> bool:
        return item == self.value or (self.marker is not None and self.marker in json.dumps(item))

    def _part(self, items: list[Any]) -> tuple[list[Any], list[Any]]:
        """Our items and the others. A group of hooks is split, if the user has added to ours."""
        ours, others = [], []
        for item in items:
            hooks = lookup(item, "hooks")
            our_hooks, their_hooks = self._part(hooks if isinstance(hooks, list) else [])
            if our_hooks and their_hooks:
                ours.append(item | {"hooks": our_hooks})
                others.append(item | {"hooks": their_hooks})
            elif self._is_ours(item):
                ours.append(item)
            else:
                others.append(item)
        return ours, others


def _holds(found: object, fields: Document) -> bool:
    return isinstance(found, dict) and all(found.get(name) == fields[name] for name in fields)


def lookup(document: Any, *keys: str) -> Any:
    """The value at `keys`, or None if any step is missing."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def merge_patch(before: Document, after: Document) -> Document:
    """The JSON merge patch that turns `before` into `after`."""
    patch: Document = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if key in before and before[key] == value:
            continue
        both_objects = isinstance(value, dict) and isinstance(before.get(key), dict)
        patch[key] = merge_patch(before[key], value) if both_objects else value
    return patch
