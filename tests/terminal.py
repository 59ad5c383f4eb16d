"""A terminal for a test's shell to write to."""

import os
import pty

END = b"end of the test"


def shown_by(run):
    """The bytes that `run` writes to the terminal whose descriptor it is given."""
    screen, terminal = pty.openpty()
    run(terminal)
    os.write(terminal, END)
    shown = b""
    while not shown.endswith(END):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    return shown.removesuffix(END)
