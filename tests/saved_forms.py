"""The ways in which people save a report, each as a function from its text to a file's bytes."""

import gzip
import html
import re

from harness import FORMATS_DIR

MARK = "\ufeff"
TITLE = "Profile of the nightly build, 2024-05-06\n"
PROMPT = "ann@box:~/app$ "
PAGE = """<!DOCTYPE html>
<html><head><title>Why is this slow?</title></head>
<body><p>Here is what I get:</p>
{}
<p>Any ideas?</p></body></html>
"""

TEXT_FIXTURES = {
    f"{path.parent.parent.name}/{path.name}": path.read_text(encoding="utf-8")
    for path in sorted(FORMATS_DIR.glob("*/fixtures/*"))
    if path.suffix not in (".gz", ".pstats")
}


def lines_of(text):
    return text.removesuffix("\n").split("\n")


def each_line(text, change):
    return "".join(f"{change(line)}\n" for line in lines_of(text))


def ended(text):
    return text if text.endswith("\n") else text + "\n"


def prefixed(prefix, trim=False):
    def change(line):
        return prefix.rstrip() if trim and not line else prefix + line

    return lambda text: each_line(text, change)


def timestamped(text):
    lines = enumerate(lines_of(text))
    return "".join(f"2024-05-06T07:08:{n % 60:02}.{n:07}Z {line}\n" for n, line in lines)


def coloured_words(text):
    return re.sub(r"[A-Za-z]+", "\x1b[1;31m\\g<0>\x1b[m\x1b[K", text)


def page_with_breaks(text):
    return PAGE.format(html.escape(text).replace(" ", "&nbsp;").replace("\n", "<br>\n"))


TEXT_FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: MARK + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines between rows": lambda text: text.replace("\n", "\n\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "title": lambda text: TITLE + text,
    "title and blank line": lambda text: f"Results of run 42\n\n{text}",
    "prompt above": lambda text: f"{PROMPT}cat report | head -n 5000\n{text}",
    "prompt below": lambda text: f"{ended(text)}{PROMPT}",
    "bare prompts": lambda text: f"$ ./profile.sh\n{ended(text)}$ \n",
    "powershell prompts": lambda text: f"PS C:\\app> type report\n{ended(text)}PS C:\\app> ",
    "code fence": lambda text: f"Here is what I get:\n\n```\n{ended(text)}```\n\nAny ideas?\n",
    "coloured lines": lambda text: each_line(text, lambda line: f"\x1b[32m{line}\x1b[0m"),
    "coloured words": coloured_words,
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "entities": html.escape,
    "entities for spaces": lambda text: html.escape(text).replace(" ", "&nbsp;"),
    "page": lambda text: PAGE.format(f"<pre><code>{html.escape(text)}</code></pre>"),
    "page with breaks": page_with_breaks,
    "quoted": prefixed("> "),
    "quoted twice, trimmed": prefixed("> > ", trim=True),
    "quoted in a reply": lambda text: f"Ann wrote:\n{prefixed('> ')(text)}\nThanks!\n",
    "lisp comment": prefixed(";; "),
    "lisp comment, trimmed": prefixed(";; ", trim=True),
    "timestamps": timestamped,
    "timestamps and title": lambda text: timestamped(TITLE + text),
    "gh run view": prefixed("test (3.12)\tRun the profiler\t2024-05-06T07:08:09.1234567Z "),
    "kubernetes": prefixed("2024-05-06T07:08:09.123456789Z stdout F "),
    "fedora's prompt": lambda text: f"(venv) [ann@box my app]$ ./run -n 10\n{text}",
    "bracketed times": prefixed("[07:08:09] "),
}


def gzip_members(text):
    data = text.encode()
    third = len(data) // 3
    return b"".join(map(gzip.compress, [data[:third], b"", data[third:-1], data[-1:]]))


def as_bytes(change, encoding="utf-8"):
    return lambda text: change(text).encode(encoding)


FORMS = {
    **{name: as_bytes(change) for name, change in TEXT_FORMS.items()},
    "utf-16-le with mark": as_bytes(TEXT_FORMS["byte-order mark"], "utf-16-le"),
    "utf-16-be with mark": as_bytes(TEXT_FORMS["byte-order mark"], "utf-16-be"),
    "powershell": as_bytes(TEXT_FORMS["crlf"], "utf-16"),
    "gzip members": gzip_members,
}
