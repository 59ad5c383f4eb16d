"""A cut that changes the tables with neither an error nor a warning. Manifests excuse some."""

from dataclasses import dataclass


@dataclass
class SilentCut:
    kept: str  # a character for each byte
    lost: str
    samples_left: int
    changes_a_row: bool  # else rows or values are only missing

    @property
    def kept_of_line(self):
        return self.kept.rpartition("\n")[2]

    @property
    def lost_of_line(self):
        return self.lost.partition("\n")[0]


def is_between_lines(cut):
    return not cut.kept_of_line.strip() or not cut.lost_of_line.strip()


def loses_whole_lines(cut):
    return is_between_lines(cut) and not cut.changes_a_row


def is_in_brackets(cut):
    return cut.kept_of_line.rfind("(") > cut.kept_of_line.rfind(")")
