"""A booster's shares from tables, against the libraries' own contributions."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import policies
import pytest
import theirs
import xgboost

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, factors
from whyrisk.explainers.bulk import top_factors
from whyrisk.models import wrap
from whyrisk.models.base.progress import listening
from whyrisk.models.wrapped import boosters, tree_shares
from whyrisk.models.wrapped.leaves import Bins, Split, Tree, leaves_of
from whyrisk.models.wrapped.lightgbm_model import LightGBM
from whyrisk.models.wrapped.predictor import ModelInput, Settings
from whyrisk.models.wrapped.tree_shares import TreeShares
from whyrisk.models.wrapped.xgboost_model import XGBoost

CATEGORICAL = [0, 1]
ODD_CATEGORIES = [np.nan, -1, -0.5, 0.5, 2.7, 31, 32, 99, 5000]
ODD_NUMBERS = [np.nan, 0, -0.0, 1e-36, -1e-36, 1e-30, -1e-30, -999, 3e38, -3e38]


def training(chance, width=7, rows=700):
    """Two categories, one with over 32 values; counts with many zeros; amounts; gaps in every other column."""
    X = chance.normal(size=(rows, width)) * 10.0 ** chance.integers(-2, 6, width)
    X[:, 0], X[:, 1], X[:, 2] = chance.integers(0, 4, rows), chance.integers(0, 70, rows), chance.poisson(1, rows)
    X[:, 3] *= chance.random(rows) < 0.6
    X[:, 1::2] = np.where(chance.random(X[:, 1::2].shape) < 0.15, np.nan, X[:, 1::2])
    signal = np.nan_to_num(np.sin(3 * X / np.nanstd(X, axis=0)), nan=1) @ chance.normal(size=width)
    return X, signal + chance.normal(size=rows) > np.median(signal)


def awkward_rows(chance, X, trees):
    """Training rows in which many cells lie on a threshold, a hair from one, or where training never was."""
    rows = X[chance.integers(len(X), size=chance.integers(130, 330))]
    for at, column in enumerate(rows.T):
        tests = [n.test for tree in trees for n in tree.nodes if isinstance(n, Split) and n.column == at]
        cuts = np.array([test for test in tests if isinstance(test, float) and abs(test) < 1e38])
        near = [np.nextafter(cuts.astype(kind), kind(way)) for kind in (np.float32, float) for way in (-np.inf, np.inf)]
        odd = ODD_CATEGORIES if at in CATEGORICAL else ODD_NUMBERS
        for values in (np.concatenate([cuts, *near, cuts + (near[1] - cuts) * 0.75, [0]]), odd):
            is_changed = chance.random(len(rows)) < 0.2
            column[is_changed] = chance.choice(values, is_changed.sum())
    return rows


def configured(predictor, width, **settings):
    return predictor.configured([ModelInput(f"x{at}", "number") for at in range(width)], Settings(**settings))


def light(X, y, rounds=8, **parameters):
    usual = {"objective": "binary", "verbose": -1, "num_threads": 1, "min_data_in_leaf": 3, "min_data_per_group": 5}
    return lightgbm.train(usual | parameters, lightgbm.Dataset(X, y, categorical_feature=CATEGORICAL), rounds)


def matrix(X, y=None, missing=np.nan):
    kinds = ["c" if at in CATEGORICAL else "q" for at in range(X.shape[1])]
    return xgboost.DMatrix(X, y, feature_types=kinds, enable_categorical=True, missing=missing)


def tabled(predictor, rows):
    return TreeShares(predictor.trees()).of(predictor.as_compared(list(rows.T)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"num_leaves": 2, "rounds": 60},
        {"num_leaves": 120, "rounds": 3},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"sigmoid": 0.6, "max_cat_to_onehot": 100},
        {"objective": "cross_entropy"},
        {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1},
        {"data_sample_strategy": "goss", "learning_rate": 0.5, "extra_trees": True},
        {"min_gain_to_split": 12, "feature_fraction": 0.2, "rounds": 30},
    ],
    ids=str,
)
def test_shares_are_lightgbms(parameters, seed):
    X, y = training(chance := np.random.default_rng(seed))
    booster = light(X, y, seed=seed, **parameters)
    rounds = max(booster.num_trees() - seed, 1)
    predictor = configured(LightGBM(booster.model_to_string().encode()), X.shape[1], iterations=rounds)
    rows = awkward_rows(chance, X, predictor.trees())
    expected = booster.predict(rows, num_iteration=rounds, pred_contrib=True)[:, :-1] * parameters.get("sigmoid", 1)
    expected /= rounds if parameters.get("boosting") == "rf" else 1
    np.testing.assert_allclose(tabled(predictor, rows), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"max_depth": 1},
        {"max_depth": 0, "max_leaves": 120, "grow_policy": "lossguide", "min_child_weight": 0},
        {"tree_method": "approx", "max_cat_to_onehot": 100},
        {"tree_method": "exact", "gamma": 3},  # Pruning leaves nodes in the file that no row reaches.
        {"gamma": 25, "colsample_bytree": 0.3},  # Some trees are a single leaf.
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.6},
        {"objective": "reg:logistic", "base_score": 0.2},
    ],
    ids=str,
)
def test_shares_are_xgboosts(parameters, seed):
    X, y = training(chance := np.random.default_rng(seed))
    missing, rounds = [np.nan, 0, -999][seed], 6 - seed
    as_matrix = xgboost.DMatrix if parameters.get("tree_method") == "exact" else matrix
    usual = {"objective": "binary:logistic", "nthread": 1, "seed": seed}
    booster = xgboost.train(usual | parameters, as_matrix(X, y, missing=missing), 6)
    booster.set_attr(best_iteration=str(rounds - 1))
    predictor = configured(XGBoost(booster.save_raw()), X.shape[1], missing=None if seed == 0 else missing)
    rows = awkward_rows(chance, X, predictor.trees())
    expected = booster.predict(as_matrix(rows, missing=missing), pred_contribs=True, iteration_range=(0, rounds))
    np.testing.assert_allclose(tabled(predictor, rows), expected[:, :-1], atol=1e-5)


def test_paths_too_long_for_a_key_in_a_wide_table_and_rows_in_several_blocks(monkeypatch):
    chance = np.random.default_rng(0)
    X = (chance.random((3000, 90)) < 0.04).astype(float)
    booster = light(X, X.sum(axis=1) + chance.normal(size=len(X)) > 4, rounds=3, num_leaves=90)
    predictor = configured(LightGBM(booster.model_to_string().encode()), X.shape[1])
    trees = predictor.trees()
    lengths = {len(leaf.path) for tree in trees for leaf in leaves_of(tree, Bins.of(trees))}
    assert {3, 16, 17, 30} <= lengths
    for name, size in {"_MOST_ROWS": 150, "_KEYS_IN_CACHE": 50, "_ROWS_IN_CACHE": 70}.items():
        monkeypatch.setattr(tree_shares, name, size)
    with listening((reported := []).append):
        shares = tabled(predictor, X[:400])
    np.testing.assert_allclose(shares, booster.predict(X[:400], pred_contrib=True)[:, :-1], atol=1e-5)
    assert len(reported) > 10 and sum(reported) == pytest.approx(400)


def test_a_booster_that_was_trained_further_on_other_rows():
    """Its header describes only the later rows, in which a column is constant, and its earlier trees have no gaps."""
    X, y = training(chance := np.random.default_rng(0))
    later = lightgbm.Dataset(X * (np.arange(X.shape[1]) != 4), y, categorical_feature=CATEGORICAL, free_raw_data=False)
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, later, 3, init_model=light(np.nan_to_num(X), y))
    predictor = configured(LightGBM(booster.model_to_string().encode()), X.shape[1])
    rows = awkward_rows(chance, X, predictor.trees())
    np.testing.assert_allclose(tabled(predictor, rows), booster.predict(rows, pred_contrib=True)[:, :-1], atol=1e-5)


def test_trees_without_a_split_give_no_shares():
    assert not TreeShares([Tree([0.3], [1])]).of(np.ones((5, 2))).any()


def test_a_branch_that_no_row_can_take_or_none_took():
    """The second split repeats the first, so its second leaf is out of reach, and had no training rows."""
    tree = Tree([Split(0, 1, 2, 1.0, True), Split(0, 3, 4, 1.0, True), 5.0, 1.0, 70.0], [4, 3, 1, 3, 0])
    assert TreeShares([tree]).of(np.array([[0.0], [2.0], [np.nan]])).ravel() == pytest.approx([-1, 3, -1], abs=1e-5)


@pytest.fixture
def rows_given_to_the_library(monkeypatch):
    counts = []
    for kind in (LightGBM, XGBoost):

        def counting(self, cells, original=kind.library_contributions):
            counts.append(len(cells[0]))
            return original(self, cells)

        monkeypatch.setattr(kind, "library_contributions", counting)
    return counts


def test_the_library_takes_over_where_it_reads_the_trees_in_another_way(monkeypatch, rows_given_to_the_library):
    X, y = training(np.random.default_rng(0))
    predictor = configured(LightGBM((booster := light(X, y)).model_to_string().encode()), X.shape[1])
    expected = booster.predict(X, pred_contrib=True)[:, :-1]
    np.testing.assert_allclose(predictor.contributions(list(X.T)), expected, atol=1e-5)
    assert max(rows_given_to_the_library) < 20
    fewer = configured(predictor, X.shape[1], iterations=2).contributions(list(X.T))
    np.testing.assert_allclose(fewer, booster.predict(X, num_iteration=2, pred_contrib=True)[:, :-1], atol=1e-5)
    assert max(rows_given_to_the_library) < 20
    monkeypatch.setattr(LightGBM, "as_compared", lambda self, cells: np.nan_to_num(np.transpose(cells)))
    np.testing.assert_array_equal(predictor.contributions(list(X.T)), expected)


def test_a_linear_booster_is_explained_by_its_library():
    X, y = training(np.random.default_rng(0))
    booster = xgboost.train({"objective": "binary:logistic", "booster": "gblinear"}, xgboost.DMatrix(X, y), 3)
    shares = configured(XGBoost(booster.save_raw()), X.shape[1]).contributions(list(X.T))
    np.testing.assert_array_equal(shares, booster.predict(xgboost.DMatrix(X), pred_contribs=True)[:, :-1])


@pytest.mark.parametrize("maker", [lightgbm.LGBMClassifier, xgboost.XGBClassifier])
def test_rounding_is_no_reason(maker):
    """With stumps on flags, most shares are exactly the typical case's, and some cases have no other."""
    chance = np.random.default_rng(0)
    table = pd.DataFrame((chance.random((2000, 4)) < 0.2) * 3 + 1, columns=["a", "b", "c", "d"])
    is_bad = table.sum(axis=1) + 2 * chance.normal(size=len(table)) > 7
    fitted = maker(n_estimators=100, max_depth=1, n_jobs=1, verbosity=-(maker is lightgbm.LGBMClassifier))
    scorer = Scorer.of(wrap(fitted.fit(table, is_bad), table), reference="typical")
    _, top = top_factors(scorer, {name: table[name].to_numpy(float) for name in table}, 4)
    np.testing.assert_array_equal((top >= 0).sum(axis=0), (table > 1).sum(axis=1))
    for _, row in table.drop_duplicates().query("a + b + c + d > 4").iterrows():
        assert {factor.node for factor in factors(scorer, scorer.case(row))} == set(row.index[row > 1])


def use_tables_from(patch, least_rows):
    patch.setattr(boosters.Booster, "uses_tables", lambda self, rows: rows >= least_rows)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_score_and_answers_about_many_are_as_by_the_library(kind, cli, monkeypatch, rows_given_to_the_library):
    theirs.wrapped(kind).save("model.json")
    theirs.lending().to_csv("cases.csv", index=False)
    found = []
    for least_rows in (np.inf, 128):
        use_tables_from(monkeypatch, least_rows)
        rows_given_to_the_library.clear()
        assert cli("score", "model.json", "cases.csv", "-o", "scores.csv", "--reasons", "4").status == 0
        chat = Conversation("model.json", cases="cases.csv")
        found.append([Path("scores.csv").read_text(), chat.ask("/reasons").answer, chat.ask("/importance").answer])
    assert found[0] == found[1] and max(rows_given_to_the_library) < 20


@pytest.mark.parametrize("is_a_policy", [False, True])
def test_notices_in_bulk_are_as_by_the_library_and_their_log_verifies(
    is_a_policy, cli, monkeypatch, rows_given_to_the_library
):
    if is_a_policy:
        model, table = policies.write(Path.cwd()), policies.cases()
        expected = policies.expected()
        table = table[((expected.version == "booster") & (expected.outcome == "declined")).to_numpy()][:30]
    else:
        theirs.wrapped("xgboost").save(model := "model.json")
        table = theirs.lending()[:70]
    table.to_csv("some.csv", index=False)
    assert cli("notices", model, "some.csv", "-o", "library", "--log", "library.db").status == 0
    use_tables_from(monkeypatch, 17)
    rows_given_to_the_library.clear()
    assert cli("notices", model, "some.csv", "-o", "tables", "--log", "tables.db").status == 0
    assert len(rows_given_to_the_library) == 1
    first, second = ({p.name: p.read_text() for p in Path(folder).iterdir()} for folder in ("library", "tables"))
    assert first == second and len(first) > 17
    assert cli("log", "verify", "tables.db", "--model", model).status == 0


def test_a_larger_booster_is_sampled_sooner():
    X, y = training(np.random.default_rng(0))
    small, large = (LightGBM(light(X, y, rounds).model_to_string().encode()) for rounds in (1, 100))
    assert (small.most_rows_shared(), large.most_rows_shared()) == (1_000_000, 300_000)
