"""Shell commands that run the files in sql/."""

from harness import ROOT, quote

SQL = ROOT / "sql"


def opening(source, options=None):
    return f"SELECT prof_open({quote(source)}, {quote(options or '')})"


def reading(name, **parameters):
    """The dot-commands that set the parameters and read a file."""
    settings = [
        f'.parameter set :{key} "{quote(value) if isinstance(value, str) else value}"'
        for key, value in parameters.items()
    ]
    return [*settings, f".read {quote(SQL / f'{name}.sql')}"]


def script(*commands):
    return "".join(f"{c}{'' if c.startswith('.') else ';'}\n" for c in commands)
