"""Collinearity and backward elimination, with statsmodels as the oracle."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from benchmarks.building.stepwise import TARGET, clean_table, plain_loop
from scoring.ml.builder import Refusal, build_model, fit_logistic, newton, remove_collinear, selection


def noise(rows=600, columns="abc", seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(columns))), columns=list(columns))


def by_lot(log_odds):
    return np.random.default_rng(1).random(len(log_odds)) < expit(log_odds)


@pytest.mark.parametrize(("seed", "max_vif", "max_p"), [(0, 10, 0.05), (1, 10, 0.05), (2, 3, 0.01), (3, 100, 0.3)])
def test_the_pipeline_agrees_with_a_plain_statsmodels_loop(seed, max_vif, max_p):
    table = clean_table(1500, 18, seed)
    built = build_model(table, TARGET, max_vif=max_vif, max_p=max_p)
    theirs = plain_loop(table[built.part == "train"], max_vif, max_p)

    assert set(built.removed.step) == {"collinear", "insignificant"}
    assert built.removed.name.tolist() == theirs.removed
    assert built.report["kept"] == theirs.p.index.tolist()
    assert [built.model.intercept, *built.variables.coefficient] == pytest.approx(
        theirs.coefficients.tolist(), rel=1e-6
    )
    assert built.variables.p.tolist() == pytest.approx(theirs.p.tolist(), rel=1e-3, abs=0)


def test_the_two_steps_alone_agree_with_it_too():
    table = clean_table(1000, 12, seed=4)
    inputs, collinear = remove_collinear(table.drop(columns=TARGET))
    fit, theirs = fit_logistic(inputs.join(table[TARGET]), TARGET), plain_loop(table)
    final = sm.Logit(table[TARGET], sm.add_constant(table[theirs.p.index])).fit(disp=False)

    assert [*collinear.name, *fit.removed.name] == theirs.removed
    assert fit.variables[["low", "high"]].to_numpy() == pytest.approx(final.conf_int()[1:].to_numpy(), rel=1e-4)
    assert fit.probability(table).tolist() == pytest.approx(final.predict().tolist())


def test_removing_several_between_refits_ends_at_the_same_exact_fit(monkeypatch):
    table = remove_collinear(clean_table(3000, 24)).table
    one_by_one = fit_logistic(table, TARGET)
    monkeypatch.setattr(selection, "WORK_FOR_A_REMOVAL", 100_000)
    monkeypatch.setattr(newton, "VARIABLES_FOR_A_STEP", 3)
    pd.testing.assert_frame_equal(fit_logistic(table, TARGET).variables, one_by_one.variables, rtol=1e-4)


def test_independent_columns_with_a_mean_of_1000_have_a_vif_near_1_and_are_kept():
    table = noise() + 1000
    assert remove_collinear(table, max_vif=1.05).table.columns.tolist() == ["a", "b", "c"]
    built = build_model(table.assign(y=by_lot(table.sum(axis="columns") - 3000)), "y")
    assert built.variables.vif.to_dict() == pytest.approx({"a": 1, "b": 1, "c": 1}, abs=0.05)


@pytest.mark.parametrize("max_vif", [10, np.inf])
def test_of_two_identical_columns_exactly_one_goes(max_vif):
    table = noise().assign(copy=lambda own: own.a)
    for order in (table, table.iloc[:, ::-1]):
        left, removed = remove_collinear(order, max_vif)
        assert (set(left), removed.name.tolist()) == ({"a", "b", "c"}, ["copy"])
        assert "exactly from a" in removed.reason[0]
    built = build_model(table.assign(y=by_lot(table.a)), "y", max_vif=max_vif)
    assert built.removed.query("step == 'collinear'").name.tolist() == ["copy"]
    assert "a" in built.report["kept"]


def test_a_value_with_which_every_row_is_no_is_kept_penalised_and_named():
    table = noise(2000).assign(barred=lambda own: (own.index % 10 == 0).astype(int))
    built = build_model(table.assign(y=by_lot(table.a) & (table.barred == 0)), "y")
    assert built.variables.separated.to_dict() == {"a": False, "barred": True}
    assert -8 < built.variables.coefficient["barred"] < -3
    assert "With barred" in built.report["verdict"]["warnings"][0]


def test_separation_by_a_mixture_is_named_and_spares_the_other_variables():
    table = noise(columns="abcde")
    fit = fit_logistic(table.assign(y=table.a + table.b > 0), "y")
    assert fit.variables.separated.to_dict() == {"a": True, "b": True}
    assert fit.variables.coefficient.between(5, 20).all()


def test_a_baseline_with_which_every_row_is_no_is_separation_too():
    table = noise(1500).assign(kind=lambda own: np.resize(["p", "p", "q", "r"], len(own)))
    built = build_model(table.assign(y=by_lot(table.a) & (table.kind != "p")), "y", keep=["kind"])
    assert built.variables.separated.to_dict() == {"a": False, "kind = q": True, "kind = r": True}


def test_a_penalty_is_lifted_once_the_separation_has_gone():
    table = noise(30, "abcdefghijklmnopqr", seed=2)
    table["y"] = by_lot(2 * table.a)
    assert fit_logistic(table, "y", max_p=1).variables.separated.any()
    fit = fit_logistic(table, "y", max_p=0.02)
    plain = sm.Logit(table.y, sm.add_constant(table[fit.variables.index])).fit(disp=False)
    assert "a" in fit.variables.index
    assert fit.variables.coefficient.tolist() == pytest.approx(plain.params[1:].tolist())


def test_a_fit_that_does_not_converge_is_refused(monkeypatch):
    monkeypatch.setattr(newton, "MOST_STEPS", 1)
    with pytest.raises(Refusal, match="failed to converge"):
        build_model(noise().assign(y=lambda own: by_lot(own.a)), "y")


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [
        (lambda own: own.a.mask(own.index == 3), "d has blank or infinite values"),
        (lambda own: "text", "d does not hold numbers"),
        (lambda own: 7, "d always has the same value"),
        (lambda own: own.a - own.b, "d cannot be fitted. It follows exactly from"),
    ],
)
def test_fitting_alone_names_the_column_that_is_not_ready(extra, complaint):
    with pytest.raises(Refusal, match=complaint):
        fit_logistic(noise().assign(d=extra, y=lambda own: by_lot(own.a)), "y")


def test_the_three_functions_work_without_django():
    script = """
import sys
from scoring.builder.demo.simulation import subscribers
from scoring.ml.builder import build_model, fit_logistic, remove_collinear
table = subscribers(400)
numbers = remove_collinear(table[["price", "price_with_tax", "support_calls"]]).table
print(len(fit_logistic(numbers.join(table.cancelled), "cancelled", max_p=1).variables))
print(build_model(table, "cancelled").verdict.split(":")[0], "django" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2", "Useful", "False"]
