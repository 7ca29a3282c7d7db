"""What a model's file leaves open is proved, agreed on or asked about. Each test is against the real library."""

import json
import shutil
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import theirs
import xgboost
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from theirs import NUMBERS, WORDS, is_bad, lending

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, recourse, score
from whyrisk.models import InputError, load, wrap

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TESTS, WHOLE = Path(__file__).parent, NUMBERS[:3]
CARDS = TESTS / "scorecards"


def risks(model, table):
    return score(Scorer.of(model), table, reasons=0).risk.to_numpy()


def assert_gives(model, table, expected, within=1e-6):
    assert risks(model, table) == pytest.approx(expected, abs=within)


def light(X):
    return lightgbm.LGBMClassifier(n_estimators=10, num_leaves=6, verbose=-1, n_jobs=1).fit(X, is_bad())


def test_a_flag_before_a_category_of_numbers():
    table = lending()
    X = pd.DataFrame({"rents": (table.home == "rent") * 1, "band": pd.Categorical((table["late payments"] > 1) + 1)})
    fitted = light(X)
    assert_gives(wrap(fitted, X.astype(int)), X, fitted.predict_proba(X)[:, 1])


@pytest.mark.parametrize("seed", range(12))
def test_lightgbm_is_read_rightly_or_asked_about_on_random_mixes_of_numbers_and_categories(seed):
    random, X = np.random.default_rng(seed), pd.DataFrame()
    for name in "abcde":
        values = (random.integers(0, 2, len(is_bad())) + is_bad() * random.integers(0, 2, len(is_bad()))).clip(
            upper=random.integers(1, 3)
        ) + random.integers(0, 2)
        kind = random.integers(3)
        X[name] = pd.Categorical(values, random.permutation(values.unique()), ordered=kind == 2) if kind else values
    fitted, table = light(X), X.astype(int)
    expected = fitted.predict_proba(X)[:, 1]
    try:
        assert_gives(wrap(fitted, table), table, expected)
    except InputError as error:
        assert "--categorical" in str(error)
    assert_gives(wrap(fitted, table, categorical=list(X.select_dtypes("category"))), table, expected)
    assert_gives(wrap(fitted, table.assign(pd=expected), recorded="pd"), table, expected)


def test_two_columns_that_could_each_be_the_category(cli):
    X = pd.DataFrame({"rents": (lending().home == "rent") * 1, "late": (lending()["late payments"] > 1) * 1})
    typed = X.assign(late=pd.Categorical(X.late, [1, 0], ordered=True))
    (fitted := light(typed)).booster_.save_model("model.txt")
    X.to_csv("table.csv", index=False)
    command = ["wrap", "model.txt", "table.csv", "--predicts", "risky", "-o", "model.json"]
    assert "--categorical rents or --categorical late" in cli(*command).err and not Path("model.json").exists()
    assert cli(*command, "--categorical", "late").status == 0
    assert_gives(load("model.json"), X, fitted.predict_proba(typed)[:, 1])


def test_a_booster_that_stopped_early(cli):
    X, y = lending()[NUMBERS], is_bad()
    held = [(xgboost.DMatrix(X[500:], y[500:]), "held")]
    settings = {"objective": "binary:logistic", "eta": 0.8, "nthread": 1}
    booster = xgboost.train(
        settings, xgboost.DMatrix(X[:500], y[:500]), 80, evals=held, early_stopping_rounds=8, verbose_eval=False
    )
    booster.save_model("booster.json")
    ends = {"all": 0, "best": booster.best_iteration + 1, "3": 3}
    expected = {name: booster.predict(xgboost.DMatrix(X), iteration_range=(0, end)) for name, end in ends.items()}
    X.assign(**expected).round(4).to_csv("table.csv", index=False)
    assert_gives(wrap(booster, X), X, expected["all"])

    command, hashes = ["wrap", "booster.json", "table.csv", "--predicts", "risky", "-o", "model.json"], set()
    assert "--iterations best or --iterations all" in cli(*command).err
    for flag, name in [*(("--iterations", name) for name in ends), ("--recorded", "all"), ("--recorded", "best")]:
        assert cli(*command, flag, name).status == 0
        assert_gives(model := load("model.json"), X, expected[name])
        hashes.add(model.hash)
    assert len(hashes) == 3
    assert "no reading" in cli(*command, "--recorded", "all", "--iterations", "best").err
    assert "has only" in cli(*command, "--iterations", "999").err and "whole" in cli(*command, "--iterations", "0").err


def test_a_number_of_rounds_of_lightgbm():
    fitted, X = theirs.made("lightgbm")[0], theirs.inputs()
    assert_gives(wrap(fitted, X, iterations=4), X, fitted.predict_proba(X, num_iteration=4)[:, 1])


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("marker", [-8, 0, -999, 999])
def test_a_number_that_stands_for_a_gap(marker, method, tmp_path):
    X, settings = lending()[NUMBERS].fillna(marker), {"tree_method": method, "enable_categorical": False}
    plain = theirs.extreme(**settings).fit(X, is_bad())
    assert_gives(
        wrap(plain.get_booster(), X, missing="none" if marker == -999 else None), X, plain.predict_proba(X)[:, 1]
    )

    fitted = theirs.extreme(missing=marker, **settings).fit(X, is_bad())
    booster, expected = fitted.get_booster(), fitted.predict_proba(X)[:, 1]
    with pytest.raises(InputError, match=f"--missing none or --missing {marker}"):
        wrap(booster, X)
    for model in (wrap(fitted, X), wrap(booster, X, missing=marker), wrap(booster, X.assign(p=expected), recorded="p")):
        model.save(tmp_path / "model.json")
        assert_gives(load(tmp_path / "model.json"), X, expected)
        assert list(model.column["card usage"].codes) == [str(marker)] * bool(marker)


def test_a_classifier_whose_missing_is_none():
    fitted = theirs.extreme().fit(X := lending()[NUMBERS], is_bad())
    expected, fitted.missing = fitted.predict_proba(X)[:, 1], None
    assert_gives(wrap(fitted, X), X, expected)


def test_categories_that_xgboost_does_not_list():
    X = pd.DataFrame({"band": lending()["late payments"].clip(upper=3) + 1})
    for offset, categorical in ((0, "none"), (1, "band")):
        matrix = xgboost.DMatrix(X - offset, is_bad(), feature_types=["c"], enable_categorical=True)
        booster = xgboost.train({"objective": "binary:logistic"}, matrix, 3)
        with pytest.raises(InputError, match="--categorical none or --categorical band"):
            wrap(booster, X)
        assert_gives(wrap(booster, X, categorical=categorical), X, booster.predict(matrix))


def test_unnamed_inputs_in_another_order_are_refused():
    with pytest.raises(InputError, match="in the model's order"):
        wrap(light(lending()[WHOLE].to_numpy()), lending()[WHOLE[::-1]])


@pytest.mark.parametrize("zipmap", [True, False, "columns"])
@pytest.mark.parametrize("kind", [GaussianNB, LogisticRegression])
def test_the_classes_of_an_onnx_graph(kind, zipmap):
    X = lending()[WHOLE][:200] / 1000 + np.random.default_rng(0).random((200, 3))
    array = X.to_numpy(np.float32)
    for labels, risky, column in ((is_bad(), None, 1), (lending().outcome, "bad", 0), (lending().outcome, "good", 1)):
        fitted = kind().fit(array, labels[:200])
        graph = to_onnx(fitted, array[:1], options={"zipmap": zipmap})
        assert_gives(wrap(graph, X, risky=risky), X, fitted.predict_proba(array)[:, column], 1e-4)
    with pytest.raises(InputError, match="Say which is risky"):
        wrap(graph, X)


def test_a_risky_class_that_cannot_be_honoured():
    fitted, X = theirs.made("lightgbm")[0], theirs.inputs()
    for model in (fitted, fitted.booster_, theirs.formula):
        with pytest.raises(InputError, match="does not pick the risky one"):
            wrap(model, X, risky="bad")
    assert_gives(wrap(fitted.booster_, X, risky=0), X, fitted.predict_proba(X)[:, 0])
    with pytest.raises(InputError, match="both risky and safe"):
        wrap(fitted, X, risky=1, predicts="safe")


def test_an_integer_matrix_takes_no_fraction_and_no_gap():
    X = lending()[WHOLE]
    fitted = DecisionTreeClassifier(max_depth=3).fit(X.to_numpy(), is_bad())
    graph = to_onnx(fitted, initial_types=[("X", Int64TensorType([None, 3]))])
    assert_gives(model := wrap(graph, X), X, fitted.predict_proba(X.to_numpy())[:, 1], 1e-4)
    for value in (1.9, np.nan):
        with pytest.raises(InputError, match="only whole numbers, and no gap, for 'late payments'"):
            risks(model, X.head().assign(**{"late payments": value}))


@pytest.mark.parametrize("batch", [1, 8])
def test_a_fixed_batch(batch):
    X = lending()[WHOLE] / 1000
    fitted = LogisticRegression().fit(X.to_numpy(), is_bad())
    graph = to_onnx(fitted, initial_types=[("X", FloatTensorType([batch, 3]))], options={"zipmap": False})
    assert_gives(wrap(graph, X), X, fitted.predict_proba(X.to_numpy())[:, 1], 1e-4)


def graph_of(nodes, batch, outputs, **constants):
    tensors = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, 1]) for name in ("x", *outputs)]
    constants = [numpy_helper.from_array(np.array(value), name) for name, value in constants.items()]
    graph = helper.make_graph([helper.make_node(*node) for node in nodes], "graph", tensors[:1], tensors[1:], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def test_a_graph_that_can_only_take_one_row():
    graph = graph_of([("Reshape", ["x", "shape"], ["one"]), ("Sigmoid", ["one"], ["p"])], 1, ["p"], shape=[1, 1])
    X = pd.DataFrame({"x": np.linspace(-2, 2, 20)})
    assert_gives(wrap(graph, X), X, 1 / (1 + np.exp(-X.x.to_numpy())))


def test_two_outputs_that_could_each_be_the_risk():
    nodes = [("Sigmoid", ["x"], ["raw"]), ("Mul", ["raw", "raw"], ["calibrated"])]
    X = pd.DataFrame({"x": np.linspace(-2, 2, 20)})
    graph, expected = graph_of(nodes, None, ["raw", "calibrated"]), (1 + np.exp(-X.x.to_numpy())) ** -2
    with pytest.raises(InputError, match="the output: raw, calibrated"):
        wrap(graph, X)
    assert_gives(wrap(graph, X.assign(p=expected), recorded="p"), X, expected)


def test_the_command_must_be_told_which_class_is_risky_and_says_what_was_proved(cli):
    (approving := theirs.light(1 - is_bad())).booster_.save_model("model.txt")
    expected = approving.predict_proba(theirs.inputs())[:, 0]
    table = lending().assign(pd=np.where(lending().index < 700, expected, np.nan), chance=np.resize([0, 1], 800))
    table.to_csv("table.csv", index=False)
    command = ["wrap", "model.txt", "table.csv", "-o", "model.json"]
    for flags, cause in (
        ([], "--predicts risky"),
        (["--recorded", "pd"], "--predicts risky"),
        (["--recorded", "pd", "--predicts", "risky"], "1 minus"),
        (["--recorded", "chance", "--predicts", "safe"], "only 0 and 1"),
        (["--recorded", "outcome", "--predicts", "safe"], "is no risk"),
        (["--target", "chance", "--risky", "1", "--predicts", "safe"], "near that of chance"),
        (["--predicts", "safe", "--missing", "-8"], "for an XGBoost model"),
        (["--predicts", "safe", "--categorical", "loan amount"], "do not fit the model's categories"),
    ):
        assert cause in cli(*command, *flags).err and not Path("model.json").exists()
    for flags, said in (([], "It is not proved"), (["--recorded=pd", "--target=chance", "--risky=1"], "on 700 rows")):
        assert cli(*command, "--predicts", "safe", *flags).status == 0
        assert_gives(load("model.json"), table, expected)
        cli("report", "model.json", "-o", "report.html")
        assert said in " ".join(cli("ask", "model.json", "/about model").out.split())
        assert said in Path("report.html").read_text()


@pytest.mark.parametrize(
    "written",
    ["{:.2f}".format, "{:.5f}".format, "{:.1%}".format, "{:.2e}".format, np.float32, lambda p: int(1000 * p) / 1000],
)
def test_recorded_risks_may_be_rounded_but_not_wrong(written):
    fitted, X = theirs.made("lightgbm")[0], theirs.inputs()
    expected = fitted.predict_proba(X)[:, 1]
    assert wrap(fitted, X.assign(p=list(map(written, expected))), recorded="p").origin.proved_rows == len(X)
    expected[41] += 0.021
    with pytest.raises(
        InputError, match=r"no reading.* row 42, column p" if "lambda" not in str(written) else "no reading"
    ):
        wrap(fitted, X.assign(p=list(map(written, expected))), recorded="p")


def card_risks(points):
    return 1 / (1 + 19 * 2 ** ((points.to_numpy() - 600) / 50))


def test_scorecardpys_tables_and_their_special_bins():
    cases, card = pd.read_csv(CARDS / "cases.csv"), pd.read_csv(CARDS / "scorecardpy.csv")
    model = wrap(dict(list(card.groupby("variable"))), cases, scale=theirs.SCALE, recorded="scorecardpy", cutoff=0.3)
    assert_gives(model, cases, card_risks(cases.scorecardpy))
    with pytest.raises(InputError, match="gives the recorded points"):
        wrap(card, cases.assign(scorecardpy=cases.scorecardpy + 1), scale=theirs.SCALE, recorded="scorecardpy")

    scorer, declined = Scorer.of(model), cases[card_risks(cases.scorecardpy) > 0.3][:25]
    plans = [plan for _, row in declined.iterrows() for plan in recourse(scorer, scorer.case(row)).plans]
    advised = [change.value for plan in plans for change in plan.changes if change.feature == "balance"]
    assert advised and min(advised) >= 0
    mean = cases.balance[cases.balance >= 0].mean()
    assert f"{mean:,.0f}"[:4] in Conversation(model, cases=cases).ask("/statistic balance").answer


@pytest.mark.parametrize("name", ["optbinning", "optbinning_named"])
def test_optbinnings_table(name, tmp_path):
    cases, path = pd.read_csv(CARDS / "cases.csv"), CARDS / f"{name}.csv"
    in_python = pd.read_csv(path, index_col=0).astype({"Bin": object})
    arrays = {text: np.array([v for v in cases.home.unique() if repr(v) in text], object) for text in in_python.Bin}
    in_python["Bin"] = [arrays[text] if len(arrays[text]) else text for text in in_python.Bin]
    for card in (path, in_python):
        wrap(card, cases, scale=theirs.SCALE, recorded=name).save(tmp_path / "model.json")
        assert_gives(model := load(tmp_path / "model.json"), cases, card_risks(cases[name]), 1e-5)
        assert set(model.column["balance"].codes) == {"-9999", "-8888"}

    with pytest.raises(InputError, match=r"special bins.*in balance.*edges.*in usage"):
        wrap(path, cases, scale=theirs.SCALE)
    edges = [float(text[1:].split(",")[0]) for text in pd.read_csv(path).query("Variable == 'usage'").Bin[1:3]]
    clear = cases[~cases.usage.between(edges[0] - 0.006, edges[0] + 0.006) & ~((cases.usage - edges[1]).abs() < 0.006)]
    dictionary = pd.DataFrame({"name": ["balance"], "codes": ["-9999=no file; -8888=closed"]})
    assert_gives(wrap(path, clear, scale=theirs.SCALE, dictionary=dictionary), clear, card_risks(clear[name]), 1e-5)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "onnx", "scorecard"])
def test_a_file_holds_nobodys_row(kind, tmp_path):
    theirs.wrapped(kind).save(path := tmp_path / "model.json")
    background = pd.DataFrame(json.loads(path.read_text())["background"])
    assert len(background) == 100 and background.merge(lending().astype(background.dtypes)).empty
    assert background["loan amount"].mean() == pytest.approx(lending()["loan amount"].mean(), rel=0.01)
    assert "R0" not in path.read_text().partition('"model"')[0]


@pytest.mark.parametrize("is_scored", [False, True])
def test_ids_that_the_model_is_given_stay_out_of_the_file(is_scored, tmp_path):
    names, table = [*NUMBERS, *WORDS, "ref"], lending()
    pipeline = theirs.pipeline()
    pipeline[0].transformers[1] = (*pipeline[0].transformers[1][:2], [*WORDS, "ref"])
    fitted = pipeline.fit(table[names][:20], is_bad()[:20])
    fitted[-1].coef_[0, -20:] *= is_scored
    kinds = [(name, (FloatTensorType if name in NUMBERS else StringTensorType)([None, 1])) for name in names]
    wrap(to_onnx(fitted, initial_types=kinds), table).save(path := tmp_path / "model.json")
    text = path.read_text().partition('"model"')[0]
    assert [ref for ref in table.ref[20 * is_scored :] if ref in text] == []
    assert_gives(load(path), table, fitted.predict_proba(table[names])[:, 1], 1e-4)


@pytest.mark.parametrize("name", json.loads((TESTS / "archive/0.2-guessed/wrapped.json").read_text()))
def test_a_file_of_version_2_keeps_its_risks_and_hash_and_names_its_guess(name, cli):
    shutil.copytree(TESTS / "archive" / "0.2-guessed", ".", dirs_exist_ok=True)
    expected, cases = json.loads(Path("wrapped.json").read_text())[name], pd.read_csv("cases.csv")
    with pytest.warns(UserWarning, match="wrap the model again with --recorded"):
        load(f"{name}.json").save("again.json")
    for path in (f"{name}.json", "again.json"):
        assert load(path).hash == expected["hash"]
        assert_gives(load(path), cases, expected["risks"])
        result = cli("ask", path, "/about model")
        said = " ".join(result.out.split())
        assert expected["guess"] in said and "--recorded" in said and "holds rows of the sample" in said


def test_a_scorecard_of_version_2_no_longer_advises_a_special_value():
    scorer = Scorer.of(load(TESTS / "archive" / "0.2-guessed" / "special.json"), 0.25)
    [plan] = recourse(scorer, {"usage": 80.0}).plans
    assert 0 <= plan.changes[0].value < 50 and scorer.model.profiles["usage"].low >= 0
    assert scorer.model.profiles["usage"].counts["-999"] == pytest.approx(lending()["card usage"].isna().sum(), abs=12)


def test_the_backgrounds_mean_logit_is_the_samples():
    model, expected = theirs.wrapped("function"), theirs.formula(lending())
    assert model.logits(model.background).mean() == pytest.approx(np.log(expected / (1 - expected)).mean(), abs=0.01)


def test_one_row_proves_nothing_by_chance_and_is_not_saved(tmp_path):
    X = pd.DataFrame({"x": [0.47]})
    with pytest.raises(InputError, match="no reading"):
        wrap(lambda rows: rows.x, X.assign(p=0.5), recorded="p")
    with pytest.raises(InputError, match="would give away"):
        wrap(theirs.CARD, lending()[:1], scale=theirs.SCALE).save(tmp_path / "model.json")


def test_optbinnings_table_with_another_spelling_or_a_lost_interval():
    cases, card = pd.read_csv(CARDS / "cases.csv"), pd.read_csv(CARDS / "optbinning.csv")
    card.loc[1, "Variable"] = "BALANCE"
    assert wrap(card, cases, scale=theirs.SCALE, recorded="optbinning").origin.proved_rows == len(cases)
    for row in (0, 2):
        with pytest.raises(InputError, match=r"interval.* is missing"):
            wrap(card.drop(index=row), cases, scale=theirs.SCALE)
