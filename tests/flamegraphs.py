"""Draws flame graphs from rows."""

from harness import quote, value


def literal(item):
    if item is None:
        return "NULL"
    return repr(item) if isinstance(item, int | float) else quote(item)


def drawing(rows, options=None):
    """The query that draws rows of (stack, value), or of (stack, before, after)."""
    call = "prof_flamegraph(column1, column2"
    if len(rows[0]) == 3:
        call = "prof_flamegraph_diff(column1, column2, column3"
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"SELECT {call}, {literal(options)}) FROM (VALUES {values})"


def draw(rows, options=None):
    return value(drawing(rows, options))


HOSTILE_NAMES = [
    "std::map<K, V>::operator&&",
    "\"double\" and 'single'",
    "]]><!-- &amp",
    "</title></text><script>window.ran = 1</script>",
    '"><image href="none" onerror="window.ran = 1"/>',
    "%s%n",
    "日本語 é 🔥",
]


# Names, and their labels in a box of ten columns.
SHORTENED = {
    "a::Cart::add": "Cart::add",
    "b::list<c::d>::push_the_item": "push_the_…",
    "f (src/lib/a.c:3)": "f (a.c:3)",
    "g(std::string, int)": "g(std::st…",
}
