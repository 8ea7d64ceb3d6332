import numpy as np
import pandas as pd

from scoring.ml.attributes.screening import screen

random = np.random.default_rng(0)
OUTCOME = random.random(2000) < 0.1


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
