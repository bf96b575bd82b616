"""The C and the Java for large trees, beside m2cgen's for the same tree."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import m2cgen
import pandas as pd

import treecompile as tc
from benchmarks.compiling import fitted_tree
from benchmarks.harness import Row
from benchmarks.tables import generated

ROUNDS = 20

# Each program reads the same rows, and prints for ours and then for theirs how many rows are
# labelled 1 and the best time for a row in nanoseconds.
C_MAIN = """
#include <stdio.h>
#include <time.h>
#include "predict.c"
void score(double *input, double *output);
static double values[ROWS][WIDTH];
static predict_row rows[ROWS];
int main(void) {
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < WIDTH; j++) if (scanf("%lf", &values[i][j]) != 1) return 1;
        FILL
    }
    for (int peer = 0; peer < 2; peer++) {
        double best = 1e30, shares[2];
        long ones = 0;
        for (int round = 0; round < ROUNDS; round++) {
            clock_t start = clock();
            ones = 0;
            for (int i = 0; i < ROWS; i++) {
                if (peer) score(values[i], shares);
                ones += peer ? shares[1] > shares[0] : predict(&rows[i]).label;
            }
            best = fmin(best, (clock() - start) * 1e9 / CLOCKS_PER_SEC / ROWS);
        }
        printf("%ld %f\\n", ones, best);
    }
}
"""
JAVA_MAIN = """
import java.util.*;
public class Main {
    static String[] names = new String[WIDTH];
    static long theirs(Map<String, Object> row) {
        double[] values = new double[WIDTH];
        for (int j = 0; j < WIDTH; j++) values[j] = (Double) row.get(names[j]);
        double[] shares = Model.score(values);
        return shares[1] > shares[0] ? 1 : 0;
    }
    public static void main(String[] arguments) {
        Scanner in = new Scanner(System.in);
        for (int j = 0; j < WIDTH; j++) names[j] = ("x" + j).intern();
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int i = 0; i < ROWS; i++) {
            rows.add(new HashMap<>());
            for (String name : names) rows.get(i).put(name, Double.valueOf(in.next()));
        }
        for (int peer = 0; peer < 2; peer++) {
            long best = Long.MAX_VALUE, ones = 0;
            for (int round = 0; round < 2 * ROUNDS; round++) {
                long start = System.nanoTime();
                ones = 0;
                for (Map<String, Object> row : rows) {
                    ones += peer == 1 ? theirs(row) : Predict.predict(row).label;
                }
                best = Math.min(best, System.nanoTime() - start);
            }
            System.out.println(ones + " " + (double) best / ROWS);
        }
    }
}
"""


def run(data: Path | None) -> Iterator[Row]:
    # Enough rows that the processor cannot learn their branches by heart.
    rows = generated(50_000, seed=1).drop(columns="y")
    for leaves in (1000, 10_000):
        tree, _ = fitted_tree(leaves)
        model = tc.from_model(tree)
        if shutil.which("cc"):
            fill = "".join(f"rows[i].{c.name} = values[i][{c.name[1:]}];" for c in model.columns)
            files = {"predict.c": tc.to_c(model), "peer.c": m2cgen.export_to_c(tree)}
            files["main.c"] = _sized(C_MAIN, rows).replace("FILL", fill)
            times = _timed(tree, rows, files, "cc -O2 main.c peer.c -lm", "./a.out")
            note = "ours also gives the rule, and tests for missing values"
            yield Row(f"C, a row to a label, {leaves:,} leaves", "m2cgen", *times, None, "ns", note)
        if shutil.which("javac"):
            note = ""
            if leaves == 1000:
                peer = m2cgen.export_to_java(tree)
            else:
                note = "m2cgen's Java for this tree does not compile; its time is for 1,000 leaves"
            files = {"Predict.java": tc.to_java(model), "Model.java": peer}
            files["Main.java"] = _sized(JAVA_MAIN, rows)
            times = _timed(tree, rows, files, f"javac {' '.join(files)}", "java Main")
            work = f"Java, a Map to a label, {leaves:,} leaves"
            yield Row(work, "m2cgen", *times, None, "ns", note)


def _sized(main: str, rows: pd.DataFrame) -> str:
    for word, value in {"ROWS": len(rows), "WIDTH": rows.shape[1], "ROUNDS": ROUNDS}.items():
        main = main.replace(word, str(value))
    return main


def _timed(
    tree: Any, rows: pd.DataFrame, files: dict[str, str], build: str, start: str
) -> tuple[float, float]:
    given = rows.to_csv(sep=" ", header=False, index=False)
    with TemporaryDirectory() as folder:
        for name, source in files.items():
            Path(folder, name).write_text(source)
        subprocess.run(build.split(), cwd=folder, check=True)
        output = subprocess.check_output(start.split(), cwd=folder, input=given, text=True)
    ones, ours, _, theirs = map(float, output.split())
    assert ones == tree.predict(rows).sum()
    return ours, theirs
