"""C, JavaScript and Java as their users call them."""

import re
import subprocess

import pytest

import treecompile as tc
from tests.emit import models
from tests.emit.targets import SAMPLES, write
from tests.engines import require_program


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("sample", SAMPLES)
def test_c_is_clean_under_warnings_and_allocates_nothing(sample, tmp_path):
    path = write(SAMPLES[sample](), "c", tmp_path)
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-c", path, cwd=tmp_path)
    needed = run(require_program("nm"), "-u", "Predict.o", cwd=tmp_path)
    assert "alloc" not in needed


def test_javascript_names_a_column_that_is_absent_or_of_the_wrong_type(tmp_path):
    write(models.loans(threshold=2.0**53), "mjs", tmp_path)
    script = """
    import { predict } from "./Predict.mjs";
    const row = { Records: "yes", Income: 1, Home: null, Member: undefined };
    const { Home, ...homeless } = row;
    const changes = [{}, { Income: 2n ** 53n + 1n }, { Income: "42" }, { Member: "False" }];
    changes.push({ Home: 1 });
    for (const given of [...changes.map((change) => ({ ...row, ...change })), homeless]) {
      try { console.log(predict(given).rule); } catch (error) { console.log(error.message); }
    }
    """
    lines = run("node", "--input-type=module", "-e", script, cwd=tmp_path).splitlines()
    named = [re.search(r'"(\w+)"', line)[1] for line in lines[2:]]
    assert (lines[:2], named) == (["1", "2"], ["Income", "Member", "Home", "Home"])


def test_java_names_a_column_that_is_absent_or_of_the_wrong_type(tmp_path):
    write(models.loans(threshold=2.0**53), "java", tmp_path)
    (tmp_path / "Main.java").write_text("""
    import java.util.*;
    class Main {
        static void with(String column, Object value) {
            Map<String, Object> row = new HashMap<>();
            for (String name : "Income Home Member".split(" ")) row.put(name, null);
            row.put("Records", "yes");
            if (value == null) row.remove(column); else row.put(column, value);
            try { System.out.println(Predict.predict(row).rule); }
            catch (IllegalArgumentException error) { System.out.println(error.getMessage()); }
        }
        public static void main(String[] arguments) {
            with("Income", new java.math.BigDecimal("1.5")); with("Income", (1L << 53) + 1);
            with("Income", "42"); with("Member", "False"); with("Home", 1); with("Home", null);
        }
    }
    """)
    options = ("--release", "8", "-Xlint:all,-options", "-Werror")
    run("javac", *options, "Predict.java", "Main.java", cwd=tmp_path)
    lines = run("java", "Main", cwd=tmp_path).splitlines()
    named = [re.search(r'"(\w+)"', line)[1] for line in lines[2:]]
    assert (lines[:2], named) == (["1", "2"], ["Income", "Member", "Home", "Home"])


def test_ten_thousand_leaves_of_java_are_in_methods_that_the_jit_compiles(tmp_path):
    run("javac", write(models.balanced(10_000), "java", tmp_path), cwd=tmp_path)
    listing = run("javap", "-c", "-p", *tmp_path.glob("*.class"), cwd=tmp_path)
    offsets = [int(offset) for offset in re.findall(r"^ +(\d+): ", listing, re.MULTILINE)]
    assert len(offsets) > 100_000
    assert max(offsets) < 8000  # HotSpot's HugeMethodLimit


@pytest.mark.parametrize("name", ["my-model", "class", "String"])
def test_a_file_name_that_no_java_class_can_have_is_refused(name, tmp_path):
    with pytest.raises(tc.TreecompileError, match="cannot name the Java class"):
        tc.save(models.loans(), tmp_path / f"{name}.java")
