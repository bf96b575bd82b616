import csv
import os

import pandas as pd
import pytest

from treecompile.files.writers import write_table


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_replaced_output_keeps_its_owner_group_and_mode(file):
    path = file("earlier")
    os.chown(path, 1234, 4321)
    path.chmod(0o640)
    write_table([pd.DataFrame({"a": [1]})], path)
    found = path.stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (1234, 4321, 0o640)
    assert path.read_text() == "a\n1\n"


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_the_csv_module_reads_back_what_was_written(name, separator, tmp_path):
    texts = ['say "hi"', "a,b", "a\tb", "a\rb", "a\nb", " é ", None]
    frame = pd.DataFrame({'a "name", too': texts, "x": [0.1, 1.0, 1e-7, None, 2, 3, 4]})
    write_table([frame[:3], frame[:0], frame[3:]], tmp_path / name)
    with (tmp_path / name).open(newline="", encoding="utf-8") as written:
        columns = list(zip(*csv.reader(written, delimiter=separator), strict=True))
    assert columns[0] == ('a "name", too', *texts[:-1], "")
    assert columns[1] == ("x", "0.1", "1.0", "1e-07", "", "2.0", "3.0", "4.0")
