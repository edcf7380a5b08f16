"""Weights by the Analytic Hierarchy Process, and where they put a site."""

from collections import Counter

import pytest

from tamis import UsageError
from tamis.inputs.comparisons import read_weights
from tamis.net.http import Response
from tamis.outcomes import Outcome
from tamis.workers.messages import Machine, Result
from tamis.workers.placement import (
    COOKIE_TASKS,
    CRITERIA,
    DEFAULT_COMPARISONS,
    Assignment,
    Placement,
    WorkerStats,
    observe,
    priorities,
    reconsider_idle,
    weights_of,
)


def three(first_second, first_third, second_third):
    return [
        [1, first_second, first_third],
        [1 / first_second, 1, second_third],
        [1 / first_third, 1 / second_third, 1],
    ]


def places(assignment, workers, times=4):
    placement = Placement(weights_of())
    return [placement.place(assignment, workers) for _ in range(times)]


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (path := tmp_path / "comparisons.csv").write_text("\n".join(lines))
        return path

    return write


def test_the_worked_example():
    weights, ratio = priorities(three(3, 5, 3))
    assert weights.round(3).tolist() == [0.637, 0.258, 0.105]
    assert round(ratio, 3) == 0.033


def test_comparisons_are_refused_from_a_ratio_of_a_tenth():
    nearly, too_much = three(3, 3.3, 3), three(3, 3.2, 3)
    assert priorities(nearly)[1] < 0.10 < priorities(too_much)[1] < 0.11
    assert weights_of(CRITERIA[:3], nearly)
    with pytest.raises(UsageError, match=r"consistency ratio is 0\.10"):
        weights_of(CRITERIA[:3], too_much)


def test_the_default_matrix_is_reciprocal_and_puts_load_first():
    for first, row in enumerate(DEFAULT_COMPARISONS):
        assert [1 / other[first] for other in DEFAULT_COMPARISONS] == pytest.approx(row)
    weights = weights_of()
    assert sum(weights.values()) == pytest.approx(1)
    assert max(weights, key=weights.get) == "load" and min(weights.values()) > 0


@pytest.mark.parametrize(
    "lines",
    [
        [",load,cpu,memory", "load,1,3,5", "cpu,1/3,1,3", "memory,1/5,1/3,1"],
        [",load,cpu,memory", "load,,3,5", "cpu,,,3", "memory,,,"],
        [";Load;CPU;Memory", "Memory;0,2;1/3;1", "CPU;1/3;1;", "Load;1;;"],
    ],
)
def test_a_table_may_be_whole_or_either_half(table, lines):
    weights = {name: round(w, 3) for name, w in read_weights(table(*lines)).items() if w}
    assert weights == {"load": 0.637, "cpu": 0.258, "memory": 0.105}


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["speed,price", "1,2"], "same criteria"),
        ([",load,cpu", "load,1,3"], "same criteria"),
        ([",load,cpu,laod", "load,1,3,2", "cpu,,1,2", "laod,,,1"], "same criteria"),
        ([",load,cpu", "load,1,3", "cpu,3,1"], "1 over the reverse"),
        ([",load,cpu", "load,2,3", "cpu,,1"], "1 over the reverse"),
        ([",load,cpu", "load,1,", "cpu,,1"], "does not compare"),
        ([",load,cpu", "load,1,much", "cpu,,1"], "line 2: 'much' is not a number"),
        ([",load,cpu", "load,1,1/0", "cpu,,1"], "from 1/9 to 9"),
        ([",load,cpu", "load,1,-3", "cpu,,1"], "from 1/9 to 9"),
        ([",load,cpu,memory", "load,1,9,1/9", "cpu,,1,9", "memory,,,1"], "contradict"),
    ],
)
def test_a_bad_table_says_what_is_wrong(table, lines, said):
    with pytest.raises(UsageError, match=said):
        read_weights(table(*lines))


def test_a_bad_table_stops_a_crawl_before_any_request(serve, collection, table):
    web = serve({})
    with pytest.raises(UsageError, match="same criteria"):
        collection.crawl(web.url, placement=table("load"))
    assert not web.log


@pytest.mark.parametrize(
    "criterion", ["load", "latency", "cpu", "bandwidth", "affinity", "promise", "memory"]
)
def test_each_criterion_can_decide(criterion):
    poor = WorkerStats(Machine("poor", 1, 10**9, 10**6), queued=9, pages=9, seconds_a_task=0.01)
    good = WorkerStats(Machine("good", 1, 10**9, 10**9), pages=9, bytes_a_second=1e8)
    good.topics[1] = 9
    placement = Placement(dict.fromkeys(CRITERIA, 0.0) | {criterion: 1.0})
    for _ in range(2):
        assignment = Assignment(latencies={poor: 0.5, good: 0.05}, topic=1)
        assert placement.place(assignment, [poor, good]) is good


def test_a_site_stays_put_unless_moving_pays():
    here, there = WorkerStats(queued=26), WorkerStats(queued=20)
    assignment = Assignment(here)
    assert set(places(assignment, [here, there])) == {here}
    here.queued = 80
    assert places(assignment, [here, there])[-1] is there
    here.queued = 14
    assert set(places(assignment, [here, there])) == {there}


def test_a_site_with_a_cookie_moves_late_and_never_within_a_redirect():
    here, there = WorkerStats(queued=50), WorkerStats()
    assignment = Assignment(here)
    observe(here, assignment, Result(1, Outcome.STORED, Response(sets_cookie=True)))
    here.queued = 500
    assert set(places(assignment, [here, there], COOKIE_TASKS)) == {here}
    observe(here, assignment, Result(2, Outcome.REDIRECTED))
    assert places(assignment, [here, there], 1) == [here]
    here.queued = 50
    assert set(places(assignment, [here, there])) == {here}
    here.queued = 500
    assert places(assignment, [here, there])[-1] is there


def test_a_site_leaves_a_dead_worker_whatever_holds_it():
    alive = WorkerStats(queued=99)
    assert places(Assignment(WorkerStats(is_gone=True), has_cookie=True, stay=5), [alive], 1) == [
        alive
    ]


def test_a_worker_that_was_slow_once_is_tried_again():
    quick, written_off = WorkerStats(queued=3), WorkerStats(timed=1, seconds_a_task=0.1)
    assert places(Assignment(), [quick, written_off], 1) == [quick]
    for _ in range(10):
        reconsider_idle([quick, written_off])
    assert places(Assignment(), [quick, written_off], 1) == [written_off]


@pytest.mark.parametrize("count", [2, 40])
def test_new_sites_are_spread_by_speed(count):
    workers = [WorkerStats(seconds_a_task=0.003 if n % 2 else 0.001) for n in range(count)]
    placement, sites = Placement(weights_of()), Counter()
    for _ in range(50 * count):
        stats = placement.place(Assignment(), workers)
        stats.queued += 1
        sites[stats.seconds_a_task] += 1
    assert 2.5 < sites[0.001] / sites[0.003] < 5
    assert all(stats.queued for stats in workers)
