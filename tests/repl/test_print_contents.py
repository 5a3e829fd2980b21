"""`print` shows what a collection holds, as Java itself finds it, and follows fields."""

import re

import pytest

import testkit
from support.repl import answers


@pytest.fixture(scope="module")
def holdings(jdk):
    with testkit.launch(jdk, "Holdings", flags=["-Xint"]) as jvm:
        yield jvm


def printed(jvm, *paths, command="print"):
    texts = answers(jvm, *(f"{command} Holdings.{path}" for path in paths))
    return [re.sub(r"@0x\w+|^\(.*\n", "", text, flags=re.MULTILINE) for text in texts]


def test_every_usual_collection(holdings):
    count = int(holdings.ask())
    assert count > 45
    for index, text in enumerate(printed(holdings, *(f"ALL[{i}]" for i in range(count)))):
        order, items = holdings.ask(str(index)).split(" ", 1)
        expected = items.split("|") if items else []
        arrange = list if order == "ordered" else sorted
        shown = re.findall(r"^  \[\d+\] (.*)", text, re.MULTILINE)
        assert arrange(shown) == arrange(expected), text
        assert re.search(rf" \({len(expected)} (element|entr)\w+\)$|\(1 element\)$",
                         text.splitlines()[0]), text


def test_atomics_and_builders(holdings):
    assert printed(holdings, "GAUGES")[0].replace("java.util.concurrent.atomic.", "") == """\
Holdings.GAUGES = Holdings$Gauges
  count = AtomicInteger (42)
  open = AtomicBoolean (true)
  latest = AtomicReference (Holdings$Text)
    value = Holdings$Text
      sql = "select * from orders where id = ?"
  total = LongAdder (7)
  line = java.lang.StringBuilder ("ab€d")
  buffer = java.lang.StringBuffer ("xyz")
"""


def test_it_follows_fields_within_bounds(holdings):
    statement, huge, loop, batch = printed(holdings, "STATEMENT", "HUGE", "LOOP", "BATCH")
    assert '\n      sql = "select * from orders where id = ?"\n' in statement
    assert "  self = Holdings$Statement\n  owner = java.lang.Thread\n  cache = " in statement
    assert "\n    (19990 more)\n" in statement
    assert "(20000 entries)\n" in huge and huge.endswith("\n  (19900 more)\n")
    assert loop.splitlines()[1:] == ["  [0] = java.util.ArrayList (1 element)"]
    assert batch.splitlines()[1:] == ["  size = 99", '  elementData = "mine"', '  [0] = "one"']


def test_raw(holdings):
    loop, = printed(holdings, "LOOP", command="print/r")
    assert re.findall(r"^ +(\S+) =", loop, re.MULTILINE) == ["modCount", "elementData", "size"]


def test_mistakes(holdings):
    beyond, modifier = answers(holdings, "print Holdings.LOOP[1]", "print/x Holdings.LOOP",
                               status=1)
    assert "has 1 elements, so none at 1" in beyond
    assert "only /r" in modifier
