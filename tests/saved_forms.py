"""The ways in which people save a report, each as a function from its content to a file's."""

import gzip
import html
import re

from manifests import Syntax

MARK = "\ufeff"
TITLE = "Profile of the nightly build, 2024-05-06\n"
PROMPT = "ann@box:~/app$ "
PAGE = """<!DOCTYPE html>
<html><head><title>Why is this slow?</title></head>
<body><p>Here is what I get:</p>
{}
<p>Any ideas?</p></body></html>
"""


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


def crlf(text):
    return text.replace("\n", "\r\n")


def gzip_members(content):
    data = content if isinstance(content, bytes) else content.encode()
    third = len(data) // 3
    return b"".join(map(gzip.compress, [data[:third], b"", data[third:-1], data[-1:]]))


def zstd_frames(content):
    """A skippable frame, and two of stored blocks, as RFC 8878 lays them out."""

    def frame(data):
        assert len(data) <= 128 * 1024
        block_header = (len(data) << 3 | 1).to_bytes(3, "little")
        return b"\x28\xb5\x2f\xfd\xa0" + len(data).to_bytes(4, "little") + block_header + data

    data = content if isinstance(content, bytes) else content.encode()
    return b"\x50\x2a\x4d\x18\x02\0\0\0ab" + frame(data[:9]) + frame(data[9:])


PACKED = {"gzip members": gzip_members, "zstd frames": zstd_frames}

# What editors, shells and CI do to any text.
ANY_TEXT = {
    **PACKED,
    "packed twice": lambda text: zstd_frames(gzip.compress(text.encode("utf-16"))),
    "crlf": crlf,
    "byte-order mark": lambda text: MARK + text,
    "utf-16-be with mark": lambda text: (MARK + text).encode("utf-16-be"),
    "powershell": lambda text: (MARK + crlf(text)).encode("utf-16-le"),
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "title and blank line": lambda text: f"Results of run 42\n\n{text}",
    "timestamps": timestamped,
    "gh run view": prefixed("test (3.12)\tRun the profiler\t2024-05-06T07:08:09.1234567Z "),
    "kubernetes": prefixed("2024-05-06T07:08:09.123456789Z stdout F "),
}

# A log, or a terminal's session, around something that has a start and an end.
AMID_TEXT = {
    "title": lambda text: TITLE + text,
    "timestamps and title": lambda text: timestamped(TITLE + text),
    "prompts": lambda text: f"{PROMPT}cat report | head -n 5000\n{ended(text)}{PROMPT}",
    "bare prompts": lambda text: f"$ ./profile.sh\n{ended(text)}$ \n",
    "powershell prompts": lambda text: f"PS C:\\app> type report\n{ended(text)}PS C:\\app> ",
    "fedora's prompt": lambda text: f"(venv) [ann@box my app]$ ./run -n 10\n{text}",
    "code fence": lambda text: f"Here is what I get:\n\n```\n{ended(text)}```\n\nAny ideas?\n",
}

# What happens to text that people read, and show each other.
PASTED = {
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines between rows": lambda text: text.replace("\n", "\n\n"),
    "coloured lines": lambda text: each_line(text, lambda line: f"\x1b[32m{line}\x1b[0m"),
    "coloured words": coloured_words,
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "entities": lambda text: html.escape(text, quote=False),
    "page": lambda text: PAGE.format(f"<pre><code>{html.escape(text)}</code></pre>"),
    "page with breaks": page_with_breaks,
    "quoted": prefixed("> "),
    "quoted twice, trimmed": prefixed("> > ", trim=True),
    "quoted in a reply": lambda text: f"Ann wrote:\n{prefixed('> ')(text)}\nThanks!\n",
    "lisp comment": prefixed(";; "),
    "lisp comment, trimmed": prefixed(";; ", trim=True),
    "shell comment": prefixed("# "),
    "bracketed times": prefixed("[07:08:09] "),
    "log level": prefixed("[INFO] "),
    "docker compose": prefixed("web-1  | 2024-05-06T07:08:09.123Z INFO "),
}


def in_prefixed_log(prefix, lead):
    def save(text):
        log = "serving a request\n" * lead + text + "done\n"
        return each_line(log, lambda line: (prefix + line).rstrip())

    return save


# For a format's own tests: a report among other lines, all behind one prefix.
PREFIXED_LOGS = {
    f"{prefix!r} {place}": in_prefixed_log(prefix, lead)
    for prefix in ["> ", ";; ", "    ", "web-1  | ", "12:00:07 ", "2026-03-01T12:00:07.1234567Z "]
    for place, lead in [("at the top", 0), ("deep", 9_000)]
}

FORMS = {
    Syntax.BINARY: PACKED,
    Syntax.LINES: ANY_TEXT,
    Syntax.JSON: ANY_TEXT | AMID_TEXT,
    Syntax.REPORT: ANY_TEXT | AMID_TEXT | PASTED,
}
