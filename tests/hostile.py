"""Rows for the writers, with names that mean something to one parser or another."""

from harness import quote

# In a stack, the separator completes an entity such as "&lt".
NAMES = [
    *("main", "parse", "x", "0", "-3", "1e5", "1,234", "worker 2", "a b c d", "Total:", "$ run"),
    *(" lead", "trail ", " ", "\t", "tab\there", "two\nlines", "cr\rlf\r\n", "\x01\x02\x03\x7f"),
    *("#", "# note", "# folded", "#%app", "#<Class Job>", "// slash", "> quoted", "INFO start"),
    *("12:30:45 tick", "web-1  | up", "a&amp", "&lt", "&#65", "&", "<b>x</b>", "<html><pre>"),
    *("\x1b[31mred", "no\u00a0break", "\ufeffmark", "\uffff", "naïve", "関数", "🔥", "\u2028"),
    *('say "hi"', "it's", "back\\slash\\", "\\N\\n\\l", "%s%n", "a -> b", "{x|y}", "[1]", "{}"),
    *("operator()", "std::map<K, V>::at(K const&)", "f (int)", "PERFILE2", "events: Ir"),
    *('{"nodes":[],"samples":[],"startTime":0}', "Profiling results", "Flat profile:"),
]

# A frame's text, and the name and file that it spells.
PLACED = {
    "run (app.py:3)": ("run", "app.py"),
    "run (app.py:9)": ("run", "app.py"),
    "run (lib/other.py)": ("run", "lib/other.py"),
    'a "b" & c (/x (1)/y.c:7)': ('a "b" & c', "/x (1)/y.c"),
}


def visible(name):
    """With Unicode's pictures for control characters, other than the tab."""
    pictures = {code: 0x2400 + code for code in range(0x20) if chr(code) != "\t"}
    return name.translate({**pictures, 0x7F: 0x2421})


def literal(item):
    if item is None:
        return "NULL"
    if isinstance(item, str):
        return f"CAST({quote(item.encode())} AS TEXT)"  # the shell would change a line's end
    return quote(item) if isinstance(item, bytes) else repr(item)


def table(rows, columns="stack, value"):
    """A WITH clause that names the rows `t`."""
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"WITH t({columns}) AS (VALUES {values})"
