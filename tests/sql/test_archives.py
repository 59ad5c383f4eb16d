"""A tar or zip file is a directory."""

import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile

import pytest

from harness import error, results, rows, value
from saved_forms import zstd_frames
from watch import counting_opens, let_files_age

# Not in any order that a scan wants.
RUNS = {
    "host=b/v10.txt": b"main;work 8\n",
    "host=a/v9.txt": gzip.compress(b"main;work 1\n"),
    "host=b/v9.txt": b"main;work 4\n",
    "host=a/deep/café.txt": b"main;rest 16\n",
    "host=a/v10.txt": b"main;work 2\n",
    "host=a/.hidden/v1.txt": b"main;work 32\n",
    "notes": b"These are the runs.\n",
}
FIRST_TIME = 1_700_000_000


def tar(files, *others, form=tarfile.PAX_FORMAT):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=form) as archive:
        for place, (name, data) in enumerate(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), FIRST_TIME + place
            archive.addfile(member, io.BytesIO(data))
        for member in others:
            archive.addfile(member)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


KINDS = {
    "r.tar": lambda files: tar(files, form=tarfile.GNU_FORMAT),
    "r.tar.gz": lambda files: gzip.compress(tar(files), 1),
    "r.tar.zst": lambda files: zstd_frames(tar(files)),
    "r.tar.xz": lambda files: lzma.compress(tar(files), preset=0),
    "r.zip": zipped,
}
PATTERNS = ["", "/", "/host=a", "/*/v9.txt", "/*/*/", "/**/v*", "/*/.hidden", "/{h}/v{n}.txt"]
PATTERNS += ["/host=a/v9.txt", "/host=a/v9.txt#1", "/host=a/deep/café.txt", "/**"]


def total(source):
    return f"SELECT sum(total) FROM profiles({source})"


@pytest.mark.parametrize("name", KINDS)
def test_it_gives_what_the_directory_does(write, name):
    write(name, KINDS[name](RUNS))
    for path, data in RUNS.items():
        write(f"dir/{path}", data)

    def answers(top):
        select = f"SELECT replace(profile, '{top}', ''), tags, total, digest FROM profiles"
        return results(*(f"{select}('{top}{pattern}')" for pattern in PATTERNS))

    assert answers(name) == answers("dir")
    assert rows(f"SELECT total FROM profiles('{name}', 'per=host')") == [(19,), (12,)]
    assert value(total(f"readfile('{name}')")) == 31


def test_a_glob_goes_through_archives_and_a_walk_does_not(write):
    write("all/a.tar", tar(RUNS))
    write("all/b.zip", zipped(RUNS))
    write("all/c.txt", "main;f 100\n")
    assert value(total("'all/*'")) == 162
    assert value(total("'all/*/host=b/v9.txt'")) == 8
    assert value(total("'all'")) == 100
    hints = rows("SELECT message FROM problems('all') WHERE severity = 'skipped'")
    assert ["this is an archive" in hint for (hint,) in hints] == [True, True]


def test_other_names(write):
    write("artifact", zipped(RUNS))
    write("runs.gz", gzip.compress(tar(RUNS)))
    write("report.zip", "main;f 5\n")
    assert value(total("'artifact/'")) == value(total("'runs.gz/'")) == 31
    assert "with a slash after it" in error(total("'runs.gz'"))
    assert value(total("'report.zip'")) == 5
    assert "report.zip/x: a part of the path is not a directory" in error(total("'report.zip/x'"))
    assert "artifact/x: no such file" in error(total("'artifact/x'"))


def test_a_name_is_only_a_name(write):
    secret = write("secret", "main;secret 1000\n")
    links = [tarfile.TarInfo("soft"), tarfile.TarInfo("hard")]
    for link, kind in zip(links, (tarfile.SYMTYPE, tarfile.LNKTYPE), strict=True):
        link.type, link.linkname = kind, str(secret)
    write(
        "in/r.tar",
        tar({"../secret": b"main;f 1\n", "/b": b"main;f 2\n", "./c": b"main;f 4\n"}, *links),
    )
    root = "SELECT prof_config('root', 'in')"
    assert rows(root, "SELECT profile, total FROM profiles('in/r.tar')") == [
        ("in/r.tar/../secret", 1),
        ("in/r.tar/b", 2),
        ("in/r.tar/c", 4),
    ]
    assert value(root, total("'in/r.tar/../secret'")) == 1
    for link in links:
        assert "not a regular file" in error(total(f"'in/r.tar/{link.name}'"))
    write("out.tar", tar(RUNS))
    for source in ("out.tar", "out.tar/notes", "missing.tar/notes"):
        assert "outside the root" in error(root, total(f"'{source}'"))


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_archive_is_an_error(write, name):
    whole = KINDS[name](RUNS)
    for size in (600, 1024, 1536) if name == "r.tar" else (len(whole) - 1, len(whole) - 30):
        write(name, whole[:size])
        assert "cut off" in error(total(f"'{name}', 'partial=1'"))
        assert "cut off" in error(total(f"readfile('{name}')"))


def test_the_limit_on_unpacked_size_holds_for_the_whole(write):
    limit = "SELECT prof_config('max_memory_mb', 16)"
    text = b"main;work 1\n" * 80_000
    write("a.tar.xz", lzma.compress(tar({str(i): text for i in range(5)})))
    write("b.tar.xz", lzma.compress(tar({str(i): gzip.compress(text) for i in range(5)})))
    for name in ("a.tar.xz", "b.tar.xz"):
        assert "over 300 times its size" in error(limit, total(f"'{name}'"))
        assert value(total(f"'{name}'")) == 400_000


def test_a_large_archive_is_held_packed(write):
    text = b"".join(b"main;%s%d 1\n" % (b"f" * 500, i % 100) for i in range(2000))
    write("r.tar", tar({str(i): text for i in range(40)}))
    assert value("SELECT prof_config('max_memory_mb', 30)", total("'r.tar'")) == 80_000


def test_it_is_unpacked_once_whatever_the_order(write):
    numbers = random.Random(1).sample(range(1, 201), 200)
    write("r.tgz", gzip.compress(tar({f"v={n}/p": b"main;f %d\n" % n for n in numbers})))
    let_files_age(".")
    with counting_opens() as opens:
        answers = results(
            "SELECT prof_config('cache_mb', 0)",
            "SELECT total FROM profiles('r.tgz', 'per=v') p WHERE total ="
            " (SELECT total FROM profiles('r.tgz/v=' || (p.tags ->> 'v') || '/p'))",
        )
    assert answers[-1] == [(n,) for n in range(1, 201)]
    assert opens["r.tgz"] == 1


def test_a_changed_archive_is_read_again(write):
    write("r.tar", tar({"a": b"main;f 1\n", "b": b"main;f 2\n"}))
    write("next", tar({"a": b"main;f 4\n", "b": b"main;f 8\n"}))
    write("last", tar({"a": b"main;f 4\n"}))
    let_files_age(".")
    replace = "SELECT writefile('r.tar', readfile('{}'))".format
    opened = "SELECT sum(total) FROM profiles"
    answers = results("SELECT prof_open('r.tar')", opened, replace("next"), opened)
    assert [answers[0], answers[1], answers[3]] == [[(2,)], [(3,)], [(12,)]]
    assert "no longer has" in error("SELECT prof_open('r.tar')", replace("last"), opened)


def test_an_open_blob_outlasts_the_cache(write):
    write("r.zip", zipped({"a": b"main;f 1\n", "b": b"main;f 2\n"}))
    answers = results(
        "SELECT prof_config('cache_mb', 0)",
        "SELECT prof_open(readfile('r.zip'))",
        "SELECT sum(n.self) FROM profiles p, nodes(p.profile) n",
        "SELECT prof_close(readfile('r.zip'))",
    )
    assert answers[1:] == [[(2,)], [(3,)], [(2,)]]


def test_members_have_their_own_times(write):
    write("r.tar", tar({"v=2/p": b"main;f 1\n", "v=1/p": b"main;f 2\n"}))
    tags = rows("SELECT tags, mtime_ns FROM profiles('r.tar', 'per=v order=mtime')")
    assert [(json.loads(tag)["v"], time // 10**9) for tag, time in tags] == [
        (2, FIRST_TIME),
        (1, FIRST_TIME + 1),
    ]


def test_a_file_that_tar_met_twice_counts_once(write):
    again = tarfile.TarInfo("runs/a.txt")
    again.type, again.linkname = tarfile.LNKTYPE, "./runs/a.txt"
    write("runs.tar", tar({"./runs/a.txt": b"a;b 1\n", "./runs/b.txt": b"a;b 2\n"}, again))
    assert value("SELECT total FROM profiles('runs.tar', 'merge=sum')") == 3


def test_a_hard_link_to_a_member_is_not_left_out_in_silence(write):
    link = tarfile.TarInfo("b.txt")
    link.type, link.linkname = tarfile.LNKTYPE, "./a.txt"
    write("runs.tar", tar({"a.txt": b"a;b 1\n"}, link))
    message = error("SELECT total FROM profiles('runs.tar', 'merge=sum')")
    assert "runs.tar/b.txt: this is a hard link" in message
    assert value("SELECT total FROM profiles('runs.tar', 'merge=sum on_error=skip')") == 1
    assert value("SELECT total FROM profiles('runs.tar/a.txt')") == 1


def test_bzip2_is_named_as_the_cause(write):
    write("runs.tar.bz2", bz2.compress(tar(RUNS)))
    assert "packed with bzip2" in error("SELECT * FROM nodes('runs.tar.bz2')")


def test_unpacking_on_a_second_thread_changes_nothing(write):
    noise = random.Random(1)
    files = {
        f"{i}.txt": b"main;f%s 3\n" % noise.randbytes(30_000).hex().encode() for i in range(50)
    }
    whole = gzip.compress(tar(files), 1)
    assert len(whole) > 1 << 20
    write("whole.tar.gz", whole)
    write("cut.tar.gz", whole[:-1])
    write("bad.tar.gz", whole[:-8] + bytes(8))
    for threads in (1, 2):
        setting = f"SELECT prof_config('threads', {threads})"
        assert value(setting, total("'whole.tar.gz'")) == 150
        assert "cut off" in error(setting, total("'cut.tar.gz'"))
        assert "corrupt" in error(setting, total("'bad.tar.gz'"))
