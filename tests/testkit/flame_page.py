"""The flame graph page in a browser, as its reader sees and works it."""

import json
from pathlib import Path
from typing import Any

from .browser import Page

Box = dict[str, Any]
Point = tuple[float, float]
READY = "'drawnBoxes' in window"


class FlamePage:
    def __init__(self, tab: Page) -> None:
        self.tab = tab

    def open(self, path: Path, width: int = 1200, height: int = 800, scheme: str = "light") -> None:
        self.tab.resize(width, height)
        self.tab.use_scheme(scheme)
        self.tab.open(path.as_uri(), READY)

    def of(self, selector: str, member: str) -> Any:
        """That member of each element that matches."""
        self.tab.settle()
        return self.tab.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.{member})")

    def text(self, selector: str) -> str:
        return "\n".join(self.of(selector, "innerText"))

    def rectangle(self, selector: str) -> dict[str, float]:
        found: dict[str, float] = self.of(selector, "getBoundingClientRect().toJSON()")[0]
        return found

    def click(self, selector: str) -> None:
        where = self.rectangle(selector)
        self.tab.click(where["x"] + where["width"] / 2, where["y"] + where["height"] / 2)

    def fill(self, selector: str, text: str) -> None:
        self.of(selector, "select()")
        self.tab.type(text)

    def choose(self, selector: str, value: str) -> None:
        self.of(selector, f"value = {json.dumps(value)}")
        self.of(selector, "dispatchEvent(new Event('change'))")

    def boxes(self, depth: int | None = None) -> list[Box]:
        self.tab.settle()
        return [box for box in self.tab.evaluate("drawnBoxes()") if depth in (None, box["depth"])]

    def names(self, depth: int | None = None) -> list[str]:
        return [box["name"] for box in self.boxes(depth)]

    def box(self, name: str) -> Box:
        """The widest of that name."""
        return max((box for box in self.boxes() if box["name"] == name),
                   key=lambda box: float(box["width"]))

    def middle(self, name: str) -> Point:
        box = self.box(name)
        return box["x"] + box["width"] / 2, box["y"] + 8

    def is_in_sight(self, name: str) -> bool:
        graph, box = self.rectangle("#graph"), self.box(name)
        return bool(graph["top"] <= box["y"] <= graph["bottom"] - 17 and box["width"] > 50)

    def colours(self, canvas: str, x: float, y: float, width: int = 1,
                height: int = 1) -> set[tuple[int, ...]]:
        where = self.rectangle(canvas)
        [data] = self.of(canvas, f"getContext('2d').getImageData({x - where['x']}, "
                                 f"{y - where['y']}, {width}, {height}).data.join()")
        numbers = [int(number) for number in data.split(",")]
        return {tuple(numbers[i:i + 3]) for i in range(0, len(numbers), 4) if numbers[i + 3] == 255}

    def columns_of(self, colour: tuple[int, ...], y: float) -> list[float]:
        """Where the time axis has that colour, at that height."""
        where = self.rectangle("#axis")
        [data] = self.of("#axis", f"getContext('2d').getImageData(0, {y - where['y']}, "
                                  "each.width, 1).data.join()")
        numbers = tuple(map(int, data.split(",")))
        return [where["x"] + i // 4 for i in range(0, len(numbers), 4)
                if numbers[i:i + 3] == colour]

    def colour(self, name: str) -> tuple[int, ...]:
        x, y = self.middle(name)
        [colour] = self.colours("#graph", x, y - 7)
        return colour

    def legend(self) -> dict[str, tuple[int, ...]]:
        """The colour of each word in the legends."""
        return {words: tuple(map(int, colour[len("rgb("):-1].split(",")))
                for words, colour in zip(self.of("li", "innerText"),
                                         self.of("li > .swatch", "style.background"))}
