"""What the experiment concludes from made-up times, and how it compares two runs."""

import csv
import random
import subprocess
from dataclasses import replace

import pytest
import readme_plot
import report
import results
import rounds
import session
from compare import read_folder
from lab_support import ROOT
from measure import Trial
from model import DISK_RATE, Case, Failure, Row, Table
from summary import estimate, ranks, seconds

FACTS = dict.fromkeys(
    (
        "Version",
        "Commit",
        "Date",
        "Processor",
        "Kernel",
        "Mitigations",
        "Files",
        "File system",
        "Command",
    ),
    "x",
)
WOBBLE = [1.00, 1.02, 0.98, 1.01, 0.99, 1.03, 0.97, 1.00]


def table_of(times, lost=0.0, file_system="ext4"):
    rows = [
        Row(
            Case(name, "strategy", (), "digest"),
            10,
            samples=[{"seconds": time, "lost_cores": lost} for time in own],
        )
        for name, own in times.items()
    ]
    return Table("Loading", file_system, "warm", rows, cores=2)


def scaled(factor, shift=0):
    return [factor * time for time in WOBBLE[shift:] + WOBBLE[:shift]]


@pytest.mark.parametrize(("count", "low"), [(1, 1), (8, 1), (9, 2), (20, 6), (100, 40)])
def test_a_confidence_interval_takes_the_ranks_of_the_binomial_tables(count, low):
    assert estimate(range(count, 0, -1))[:3] == ((count + 1) / 2, low, count + 1 - low)


@pytest.mark.parametrize(("count", "confidence"), [(1, 0), (3, 0.75), (5, 0.9375), (6, 0.96875)])
def test_a_range_of_few_rounds_is_not_shown_as_an_interval(count, confidence):
    table = table_of({"a": WOBBLE[:count], "b": scaled(0.5)[:count]})
    assert seconds(table.rows[0]).confidence == confidence
    assert ("(0.9" in report.times(FACTS, [table], [])) == (count == 6)
    assert ('class="whisker"' in results.time_plot(FACTS, [(table, table.rows)])) == (count == 6)


@pytest.mark.parametrize("spread", [0.03, 0.06, 0.1])
def test_stopping_at_a_narrow_interval_leaves_it_right_95_times_in_100(spread):
    generator = random.Random(spread)
    right, trials = 0, 2000
    for _ in range(trials):
        table = table_of({"a": []})
        while not table.rounds or not rounds.is_done(table, 0.05):
            table.rows[0].samples.append({"seconds": generator.lognormvariate(0, spread)})
        right += seconds(table.rows[0]).low <= 1 <= seconds(table.rows[0]).high
    assert right / trials >= 0.95


def test_a_budget_goes_first_to_the_tables_that_it_can_give_an_interval():
    costs = {"cheap": 1, "dear": 10, "too dear": 30}
    tables = {name: rounds.Progress(table_of({"a": []})) for name in costs}
    while chosen := rounds.choose(list(tables.values()), 0.001, budget=100):
        for name, progress in tables.items():
            if any(progress is other for other in chosen):
                progress.table.rows[0].samples.append({"seconds": 1 + progress.table.rounds})
                progress.spent += costs[name]
    assert [progress.table.rounds for progress in tables.values()] == [10, 6, 1]


def test_the_headline_rows_of_a_table_that_is_too_dear_get_a_table_and_the_plot():
    table = table_of({"a": [1], "b": [2], "c": [3]})
    for row in table.rows[:2]:
        row.case = replace(row.case, headline=True)
    contest = session.Contest(
        table, spent=10, trials=[Trial(row.case, ROOT, ROOT) for row in table.rows]
    )
    assert session.headline_parts([contest], budget=60) == []
    [part] = session.headline_parts([contest], budget=59)
    assert (
        [row.case.name for row in part.table.rows]
        == [t.case.name for t in part.trials]
        == ["a", "b"]
    )
    assert results.headline_rows([table, part.table]) == [(part.table, part.table.rows)]


def test_close_rows_share_their_ranks_and_are_named():
    table = table_of({"slow": scaled(2), "one": scaled(1, 1), "other": scaled(1.01, 2)})
    assert [ranks(row, table) for row in table.rows] == [(3, 3), (1, 2), (1, 2)]
    assert report.cautions(table) == [
        'The data does not tell the fastest row, "one", from these: other.'
    ]


@pytest.mark.parametrize(("lost", "speedup"), [(0.02, "1.20"), (0.5, "1.20?")])
def test_a_steady_difference_counts_only_beyond_what_others_took(lost, speedup):
    table = table_of({"a": scaled(1.2), "b": scaled(1)}, lost)
    assert report.speedup_text(table.rows[1], table).split()[0] == speedup
    assert any("Disturbed" in line for line in report.cautions(table)) == (lost == 0.5)


@pytest.mark.parametrize("cache", ["warm", "cold"])
def test_a_busy_disk_disturbs_a_cold_table(cache):
    table = table_of({"a": WOBBLE})
    table.cache = cache
    for sample in table.samples:
        sample[DISK_RATE] = 80e6
    warning = "Disturbed: other work moved 80 MB a second on the disks."
    assert report.warnings(table) == [warning] * (cache == "cold")


def test_a_new_run_takes_away_old_plots_and_no_other_file(tmp_path):
    results.write(tmp_path, FACTS, [table_of({"a": WOBBLE}, file_system="xfs")], [])
    (tmp_path / "plots/mine.svg").write_text("<svg/>")
    results.write(tmp_path, FACTS, [table_of({"a": WOBBLE})], [])
    assert sorted(p.name for p in (tmp_path / "plots").iterdir()) == [
        "loading-ext4-warm.svg",
        "mine.svg",
    ]


def test_the_readmes_plot_takes_the_slowest_row_shown_as_its_base(tmp_path):
    times = {"open, fstat": scaled(8), "ringfeed": scaled(1), "ripgrep": scaled(4)}
    cold = replace(table_of(times), title="Loading the tree", cache="cold")
    results.write(tmp_path, FACTS, [cold], [])
    tables = read_folder(tmp_path).tables
    bars = readme_plot.panel(tables, *readme_plot.PANELS[-1]).bars
    assert [(bar.label, bar.note) for bar in bars] == [
        ("ringfeed", "1.00 s, 4.00×"),
        ("ripgrep", "4.00 s"),
    ]
    with pytest.raises(Failure, match='no folder has the warm table "Making a'):
        readme_plot.panel(tables, *readme_plot.PANELS[0])


@pytest.fixture
def folders(tmp_path):
    old = {"same": scaled(1), "better": scaled(2), "worse": scaled(1), "gone": scaled(1)}
    new = {"same": scaled(1.02), "better": scaled(1), "worse": scaled(1.5)}
    for name, times, system in (("old", old, "ext4"), ("new", new, "native")):
        (tmp_path / name).mkdir()
        facts = FACTS | {"Kernel": f"Linux {name}"}
        results.write(tmp_path / name, facts, [table_of(times, file_system=system)], [])
    return tmp_path


def compare(folders, status=0):
    command = [ROOT / "scripts/experiment", "--compare", "old", "new", "--out", "out"]
    done = subprocess.run(command, cwd=folders, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def verdicts(folders):
    with (folders / "out/compare.csv").open() as file:
        return {row["name"]: row["verdict"] for row in csv.DictReader(file)}


VERDICTS = {"same": "no clear difference", "better": "faster", "worse": "slower"}


def test_two_runs_are_compared_row_by_row(folders):
    text = compare(folders).stdout
    assert verdicts(folders) == VERDICTS
    assert "| Linux old | Linux new |" in text and "Of the 3 with intervals, 1 agree" in text
    assert "0.500 (0.471-0.531)" in text
    assert 'Left out "gone"' in text
    assert "slower" in (folders / "out/compare-plots/loading-native-warm.svg").read_text()


@pytest.mark.parametrize("kernel", ["x", "another"])
def test_a_change_in_the_speed_of_one_machine_is_pointed_out(tmp_path, kernel):
    for name, call, facts in (("old", 500, FACTS), ("new", 450, FACTS | {"Kernel": kernel})):
        table = table_of({"a": WOBBLE})
        table.samples[0]["empty_syscall_ns"] = call
        (tmp_path / name).mkdir()
        results.write(tmp_path / name, facts, [table], [])
    assert ("took 10% less time in the new one" in compare(tmp_path).stdout) == (kernel == "x")


def test_a_folder_of_the_last_release_that_a_spreadsheet_saved_can_be_compared(folders):
    (folders / "old/run.json").unlink()
    lines = (folders / "old/samples.csv").read_text().splitlines()
    without_noise = [line.rpartition(",")[0] for line in lines]
    (folders / "old/samples.csv").write_text("\ufeff" + "\r\n".join([*without_noise, "", ",,,"]))
    assert "its folder has no run.json" in compare(folders).stdout
    assert verdicts(folders) == VERDICTS


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("samples.csv", None, "old is no result folder"),
        ("samples.csv", (",", ";"), "names no column 'group' between commas"),
        ("samples.csv", (",1.02,", ",nan,"), "samples.csv: line 3:"),
        ("samples.csv", ("Loading", "Other"), "no row in common"),
        ("run.json", ("header", "other"), "run.json: not what"),
    ],
)
def test_a_folder_that_cannot_be_compared_is_named_with_the_cause(folders, name, change, message):
    path = folders / "old" / name
    path.write_text(path.read_text().replace(*change)) if change else path.unlink()
    assert message in compare(folders, status=2).stderr
