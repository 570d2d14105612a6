"""XML and HTML as trees, in which text cannot turn into markup."""

import re
from collections.abc import Iterable
from typing import TypeAlias
from xml.etree.ElementTree import Element

from rocstack.util.text import plain

Child: TypeAlias = "Element | str | Iterable[Child] | None"

# What XML forbids beyond control characters, and the controls that reorder text on a screen.
_UNFIT = re.compile("[\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNFIT.sub("", plain(text))


def el(tag: str, /, *children: Child, **attributes: object) -> Element:
    """`tag` may carry classes, as in `p.note`. `aria_label=` stands for `aria-label`.

    Children and attributes that are None are left out.
    """
    name, *classes = tag.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        if value is not None:
            element.set(key.replace("_", "-"), printable(str(value)))
    _append(element, children)
    return element


def _append(parent: Element, child: Child) -> None:
    if isinstance(child, Element):
        parent.append(child)
    elif isinstance(child, str) and len(parent):
        parent[-1].tail = (parent[-1].tail or "") + printable(child)
    elif isinstance(child, str):
        parent.text = (parent.text or "") + printable(child)
    elif child is not None:
        for item in child:
            _append(parent, item)
