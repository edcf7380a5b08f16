import numpy as np
import pytest

from tamis.refresh.change_model import ROUNDS_TO_FORECAST, ChangeModel, Groups, Looks, gain
from tamis.times import DAY


def model(sites, looks, days, directories=None):
    """`looks` holds a page, the day of the look before, the day of this one, and the finding."""
    page, since, at, changed = np.array(looks, float).reshape(-1, 4).T
    groups = Groups(np.array(sites), np.array(directories or sites))
    seen = Looks(page.astype(int), since * DAY, at * DAY, changed > 0)
    return ChangeModel(groups, seen, np.arange(days + 1.0) * DAY, ROUNDS_TO_FORECAST)


def irregular_looks(rates, days, seed=0):
    """Looks at pages that change as Poisson processes, so many times a day."""
    random, looks = np.random.default_rng(seed), []
    for page, rate in enumerate(rates):
        times = np.unique([0, *random.integers(1, days, 12)])
        changed = random.random(len(times) - 1) < -np.expm1(-rate * np.diff(times))
        looks += zip([page] * len(changed), times[:-1], times[1:], changed, strict=True)
    return looks


def test_with_no_looks_an_older_copy_is_likelier_to_be_stale():
    chances = model([0, 0, 0], [], 30).staleness(np.array([30, 20, 0]) * DAY)
    assert 0 == chances[0] < chances[1] < chances[2] < 1


def test_irregular_looks_give_each_site_its_chance_of_change():
    rates = np.repeat([0.2, 0.01], 40)
    fitted = model([0] * 40 + [1] * 40, irregular_looks(rates, 60), 60)
    chances = fitted.staleness(np.full(80, 55 * DAY))
    assert chances[:40].mean() == pytest.approx(1 - np.exp(-0.2 * 5), abs=0.12)
    assert chances[40:].mean() == pytest.approx(1 - np.exp(-0.01 * 5), abs=0.05)


def test_a_page_never_looked_at_takes_the_rate_of_its_directory():
    looks = irregular_looks(np.repeat([0.3, 0.005], 20), 60)
    fitted = model([0] * 42, looks, 60, directories=[0] * 20 + [1] * 20 + [0, 1])
    assert fitted.rates[40] > 5 * fitted.rates[41]


def test_changed_samples_raise_the_odds_for_their_site_alone():
    sites = [0] * 20 + [1] * 20
    quiet = [(page, 0, 9, False) for page in range(40)]
    today = [(0, 9, 10, True), (1, 9, 10, True), (20, 9, 10, False), (21, 9, 10, False)]
    chances = model(sites, quiet + today, 10).staleness(np.full(40, 9 * DAY))
    assert chances[10] > 0.5
    assert chances[30] < 0.05


def test_sites_that_have_changed_together_raise_each_others_odds():
    sites, bursts = np.repeat([0, 1, 2], 10).tolist(), [(2, 6), (2, 6), (4, 8)]
    looks = [(p, day, day + 1, day in bursts[sites[p]]) for p in range(30) for day in range(10)]
    looks += [(page, 10, 11, True) for page in range(5)]
    chances = model(sites, looks, 11).staleness(np.full(30, 10 * DAY))
    assert chances[15] > 3 * chances[25]


def test_a_look_wins_most_where_a_stale_copy_would_then_stay_fresh():
    chance, rate = np.array([0, 0.2, 0.8, 0.8]), np.array([0.1, 0.1, 0.1, 24]) / DAY
    fresh, unlikely, likely, restless = gain(chance, rate)
    assert 0 == fresh < restless < unlikely < likely
