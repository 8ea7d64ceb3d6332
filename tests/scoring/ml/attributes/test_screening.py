import numpy as np
import pandas as pd

from scoring.ml.attributes.screening import screen, shortlist

random = np.random.default_rng(0)
OUTCOME = random.random(2000) < 0.1
EVERY_ROW = np.ones(2000, dtype=bool)


def screened(**columns):
    return screen(pd.DataFrame(columns, dtype=object), OUTCOME)


def test_ids_and_constants_are_left_out_with_their_reasons():
    left_out = screened(invoice=[f"INV-{n}" for n in range(2000)], country=["DE"] * 2000).left_out
    assert "like an id" in left_out["invoice"]
    assert "same value" in left_out["country"]


def test_postcodes_are_categories_and_a_stray_word_does_not_spoil_a_number():
    result = screened(zip=random.choice(["02134", "10001"], 2000), weight=["unknown", *map(str, range(1999))])
    assert (result.categories, result.numbers) == (["zip"], ["weight"])


def test_customer_numbers_are_a_category_and_counts_are_a_number():
    customer = 100 + 2 * random.integers(0, 15, 2000) + (random.random(2000) < np.where(OUTCOME, 0.7, 0.3))
    result = screened(customer=customer.astype(str), items=random.poisson(2 + OUTCOME).astype(str))
    assert (result.categories, result.numbers) == (["customer"], ["items"])


def test_the_most_telling_category_comes_first():
    telling = np.where(random.random(2000) < np.where(OUTCOME, 0.7, 0.3), "x", "y")
    assert screened(a=random.choice(["x", "y"], 2000), b=telling).categories == ["b", "a"]


def noise(count):
    return {f"noise {number}": random.normal(size=2000).round(2).astype(str) for number in range(count)}


def shortlisted(columns, rows=EVERY_ROW):
    return shortlist(screened(**columns), OUTCOME, rows, scored_at=np.zeros(2000))


def test_twenty_attributes_are_all_tried_however_weak():
    assert len(shortlisted(noise(20)).used) == 20


def test_of_many_attributes_the_telling_are_kept_and_the_rest_are_named():
    hours = (random.normal(48, 6, 2000) - 6 * OUTCOME) * 3600
    telling = {
        "weight": random.normal(OUTCOME / 2).round(2).astype(str),
        "region": np.where(random.random(2000) < np.where(OUTCOME, 0.6, 0.3), "north", "south"),
        "promised": pd.to_datetime(hours.round(), unit="s").strftime("%Y-%m-%d %H:%M:%S"),
    }
    result = shortlisted(noise(60) | telling)
    assert set(telling) < set(result.used)
    assert (len(result.used), len(result.left_out)) == (20, 43)


def test_an_attribute_is_not_chosen_for_what_it_tells_of_the_rows_that_will_judge_it():
    is_for_fitting = np.arange(2000) < 1000
    lucky = np.where(OUTCOME & ~is_for_fitting, "x", "y")
    columns = noise(60) | {"lucky": lucky}
    assert "lucky" in shortlisted(columns).used
    assert "lucky" in shortlisted(columns, is_for_fitting).left_out
