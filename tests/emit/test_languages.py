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


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_c_does_not_build_where_missing_numbers_would_go_unseen(flag, tmp_path):
    command = ["cc", flag, "-c", write(models.loans(), "c", tmp_path)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "-fno-fast-math" in done.stderr


@pytest.mark.parametrize("included", ["h", "c"])
def test_two_c_models_go_into_one_program(included, tmp_path):
    credit, fraud = models.loans(), models.loans(threshold=50.0)
    tc.save(credit, tmp_path / "credit.c", tmp_path / "credit.h")
    tc.save(fraud, tmp_path / "fraud.c", tmp_path / "fraud.h")
    (tmp_path / "main.c").write_text(f"""
    #include <stdio.h>
    #include "credit.{included}"
    #include "fraud.{included}"
    int main(void) {{
        credit_row one = {{.records = "yes", .income = 100}};
        fraud_row other = {{.records = "yes", .income = 100}};
        printf("%s %s %s", credit_predict(&one).label, fraud_predict(&other).label, FRAUD_MODEL_ID);
    }}""")
    linked = ["credit.c", "fraud.c"] * (included == "h")
    run("cc", "-Wall", "-Werror", "main.c", *linked, "-o", "main", cwd=tmp_path)
    assert run("./main", cwd=tmp_path) == f"bad good {fraud.id}"
    assert tc.verify(credit, tmp_path / "credit.c")


def test_a_misspelt_column_fails_typescripts_strict_check(tmp_path):
    tc.save(models.loans(), tmp_path / "predict.mjs", tmp_path / "predict.d.mts")
    tc.save(models.scorecard(()), tmp_path / "price.d.mts")
    call = """import { predict } from "./predict.mjs";
    export const label: "bad" | "good" =
      predict({ Records: "yes", %s: 1, Home: null, Member: true }).label;"""
    (tmp_path / "right.mts").write_text(call % "Income")
    (tmp_path / "wrong.mts").write_text(call % "Incme")
    options = ["--strict", "--noEmit", "--module", "nodenext"]
    command = [require_program("tsc"), *options, "right.mts", "wrong.mts", "price.d.mts"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"^(\S+)\(\d", errors, re.MULTILINE) == ["wrong.mts"] and "Incme" in errors


def test_java_takes_a_package(tmp_path):
    tc.save(models.loans(), tmp_path / "Credit.java", package="com.shop.risk")
    assert "\npackage com.shop.risk;\n" in (tmp_path / "Credit.java").read_text()
    assert tc.verify(models.loans(), tmp_path / "Credit.java")
    with pytest.raises(tc.TreecompileError, match="Java package"):
        tc.to_java(models.loans(), package="com.new")
