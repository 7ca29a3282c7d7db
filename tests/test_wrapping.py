"""A wrapped model gives its own library's risks. Each test is against the real library."""

import importlib.util
import json
import pickle
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import theirs
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.svm import LinearSVC
from theirs import NUMBERS, WORDS, inputs, is_bad, lending

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, factors, score
from whyrisk.models import InputError, load, wrap

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILES = {"lightgbm": "theirs.txt", "xgboost": "theirs.ubj", "onnx": "theirs.onnx", "scorecard": "card.csv"}
OUTCOMES = ["--target", "outcome", "--risky", "bad"]
WHOLE = NUMBERS[:3]
"""The columns without gaps."""


def risks(model, table=None):
    return score(Scorer.of(model), lending() if table is None else table, reasons=0).risk.to_numpy()


def saved(kind, name=None):
    model, name = theirs.made(kind)[0], name or FILES[kind]
    if kind == "scorecard":
        model.to_csv(name, index=False)
    elif kind == "onnx":
        Path(name).write_bytes(model.SerializeToString())
    else:
        getattr(model, "booster_", model).save_model(name)
    lending().to_csv("table.csv", index=False)
    return ["wrap", name, "table.csv", "-o", "model.json", *(["--scale", theirs.SCALE] if kind == "scorecard" else [])]


@pytest.mark.parametrize("kind", theirs.KINDS)
def test_risks_on_other_column_orders_fewer_categories_spaced_names_and_gaps(kind):
    table, close = lending(), 1e-4 if kind == "onnx" else 1e-6
    fewer = table[(table.home != "for free") & (table.job == "self employed")]
    assert fewer["card usage"].isna().any()
    for cases in (table, fewer[fewer.columns[::-1]]):
        assert risks(theirs.wrapped(kind), cases) == pytest.approx(theirs.made(kind)[1](cases), abs=close)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "onnx", "forest"])
def test_a_sample_that_lacks_categories_and_has_its_columns_in_another_order(kind):
    table = lending()
    sample = table[(table.home != "for free") & (table.job != "Manager")]
    found = risks(wrap(theirs.made(kind)[0], sample[sample.columns[::-1]]))
    assert found == pytest.approx(theirs.made(kind)[1](table), abs=1e-4 if kind == "onnx" else 1e-6)


@pytest.mark.parametrize(("kind", "name"), [*FILES.items(), ("xgboost", "theirs.json")])
def test_the_command_writes_one_file_that_serves_every_other(cli, kind, name):
    result = cli(*saved(kind, name), *OUTCOMES, "--write-dictionary", "words.csv")
    assert result.status == 0 and "AUC on the sample" in result.out, result.err
    Path(name).unlink()
    assert cli("score", "model.json", "table.csv", "-o", "scores.csv").status == 0
    scores = pd.read_csv("scores.csv").set_index("id")
    assert scores.risk.to_numpy() == pytest.approx(
        theirs.made(kind)[1](lending()), abs=1e-4 if kind == "onnx" else 1e-6
    )

    case = scores.index[scores.decision == "high"][0]
    talk = ["--cases", "table.csv", "--case", case, "--agent", "desk", "--log", "log.sqlite", "--json"]
    why, notice, _ = cli("ask", "model.json", "/why", "/notice", "/path", *talk).turns
    named = scores.loc[case].filter(like="reason").dropna().tolist()
    assert [f["node"] for f in why["factors"]] == [f["node"] for f in notice["factors"]] == named[: len(why["factors"])]
    assert (
        "3 decisions were computed again, and agree" in cli("log", "verify", "log.sqlite", "--model", "model.json").out
    )
    assert cli("report", "model.json", "-o", "report.html").status == 0
    assert "made elsewhere" in Path("report.html").read_text()
    assert cli(*saved(kind, name), *OUTCOMES, "--dictionary", "words.csv").status == 0


def test_early_stopping_and_base_score(tmp_path):
    X, y = inputs(), is_bad()
    stopped = theirs.extreme(n_estimators=80, learning_rate=0.8, early_stopping_rounds=15, base_score=0.2)
    stopped.fit(X[:500], y[:500], eval_set=[(X[500:], y[500:])], verbose=False).save_model(tmp_path / "x.json")
    assert stopped.best_iteration + 1 < stopped.get_booster().num_boosted_rounds()
    for given in (stopped, tmp_path / "x.json"):
        assert risks(wrap(given, lending())) == pytest.approx(stopped.predict_proba(X)[:, 1], abs=1e-6)
    settings = {"objective": "binary", "learning_rate": 0.8, "verbose": -1}
    held, stopping = [lightgbm.Dataset(X[500:], y[500:])], [lightgbm.early_stopping(10, verbose=False)]
    booster = lightgbm.train(
        settings, lightgbm.Dataset(X[:500], y[:500]), 80, held, callbacks=stopping, keep_training_booster=True
    )
    assert booster.best_iteration < booster.num_trees()
    assert risks(wrap(booster, lending())) == pytest.approx(booster.predict(X), abs=1e-6)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_values_that_lie_on_a_split(kind):
    model = theirs.wrapped(kind)
    splits = np.array(model.origin.splits["card usage"])
    near = [
        splits,
        splits.astype(np.float32).astype(float),
        np.nextafter(splits, 0),
        np.nextafter(splits, 999),
        splits + 1e-7,
    ]
    table = (
        lending().sample(5 * len(splits), replace=True, random_state=0).assign(**{"card usage": np.concatenate(near)})
    )
    assert len(splits) > 5 and risks(model, table) == pytest.approx(theirs.made(kind)[1](table), abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
        {"sigmoid": 0.5},
        {"zero_as_missing": True},
        {"linear_tree": True, "n_estimators": 3},
    ],
    ids=str,
)
def test_other_kinds_of_lightgbm_and_their_shares(settings):
    booster = theirs.light(**settings)
    scorer = Scorer.of(wrap(booster, lending()))
    assert risks(scorer.model) == pytest.approx(booster.predict_proba(inputs())[:, 1], abs=1e-6)
    if scorer.model.origin.shares == "own":
        cells = {name: column[:50] for name, column in scorer.model.background.items()}
        assert np.ptp(scorer.model.logits(cells) - scorer.model.contributions(cells).sum(axis=1)) < 1e-6


@pytest.mark.parametrize("library", [theirs.extreme(), lightgbm.LGBMClassifier(n_estimators=20, verbose=-1)], ids=type)
def test_categories_that_are_ordered_numbers_flags_or_not_ascii(library, tmp_path):
    table = lending()
    X = pd.DataFrame(
        {
            "late": table["late payments"],
            "band": pd.Categorical((table["monthly income"] // 2000 + 1) * 10),
            "size": pd.Categorical(np.where(table["loan amount"] > 9000, "large", "small"), ["small", "large"], True),
            "rents": table.home == "rent",
            "town": pd.Categorical(
                table.job.map({"clerk": "Köln", "Manager": "Aachen", "self employed": "Zürich", "?": "Genève"})
            ),
        }
    )
    library.fit(X, is_bad())
    X.to_csv(tmp_path / "table.csv", index=False)
    for sample in (X, tmp_path / "table.csv"):
        assert risks(wrap(library, sample), X) == pytest.approx(library.predict_proba(X)[:, 1], abs=1e-6)


def test_models_of_bare_arrays_take_the_columns_in_order():
    X, y = lending()[WHOLE], is_bad()
    line = LogisticRegression(max_iter=999).fit(X.to_numpy(), y)
    light = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X.to_numpy(), y)
    matrix = to_onnx(line, X.to_numpy(np.float32)[:1], options={"zipmap": False})
    for given, original in ((line, line), (light, light), (matrix, line)):
        assert risks(wrap(given, X), X[WHOLE[::-1]]) == pytest.approx(
            original.predict_proba(X.to_numpy())[:, 1], abs=1e-5
        )
        with pytest.raises(InputError, match="does not name its 3 inputs"):
            wrap(given, lending())


def test_a_number_that_xgboost_takes_as_a_gap():
    X = lending()[NUMBERS].fillna(-999)
    fitted = theirs.extreme(missing=-999).fit(X, is_bad())
    assert risks(wrap(fitted, X), X) == pytest.approx(fitted.predict_proba(X)[:, 1], abs=1e-6)
    with pytest.raises(InputError, match="--missing none or --missing -999"):
        wrap(fitted.get_booster(), X)


def test_an_estimator_gets_the_types_that_it_was_fitted_on():
    X = inputs().assign(rents=lending().home == "rent", **{"card usage": lending()["card usage"].astype("float32")})
    fitted = HistGradientBoostingClassifier(max_iter=10).fit(X, is_bad())
    assert risks(wrap(fitted, X), X) == pytest.approx(fitted.predict_proba(X)[:, 1], abs=1e-9)


def test_class_labels_in_another_order():
    X = lending()[NUMBERS + WORDS]
    fitted = theirs.pipeline().fit(X, lending().outcome)
    assert fitted.classes_[0] == "bad"
    for given in (fitted, theirs.as_onnx(fitted)):
        assert risks(wrap(given, lending(), risky="bad")) == pytest.approx(fitted.predict_proba(X)[:, 0], abs=1e-5)
        with pytest.raises(InputError, match="Say which is risky"):
            wrap(given, lending())


def test_a_model_that_ranks_the_wrong_way_round_is_refused(cli):
    of_the_good = theirs.light(1 - is_bad())
    arguments = [*saved("lightgbm"), *OUTCOMES]
    of_the_good.booster_.save_model("theirs.txt")
    assert "--predicts safe" in cli(*arguments).err and not Path("model.json").exists()
    assert cli(*arguments, "--predicts", "safe").status == 0
    scorer = Scorer.of(load("model.json"))
    assert risks(scorer.model) == pytest.approx(of_the_good.predict_proba(inputs())[:, 0], abs=1e-6)
    late = scorer.case(lending().iloc[0].to_dict() | {"late payments": 5})
    assert {factor.node: factor.side for factor in factors(scorer, late)}["late payments"] == "risky"


@pytest.mark.parametrize("labels", [is_bad(), lending().outcome], ids=["risky second", "risky first"])
@pytest.mark.parametrize(
    "tuning",
    [
        lambda model: FixedThresholdClassifier(model, threshold=0.3),
        lambda model: TunedThresholdClassifierCV(model, cv=2),
    ],
)
def test_a_classifier_keeps_its_own_threshold_and_its_ties(labels, tuning):
    X, risky = lending()[NUMBERS + WORDS], "bad" if labels.dtype == "str" else 1
    fitted = tuning(theirs.pipeline(theirs.RandomForestClassifier(10, random_state=0))).fit(X, labels)
    decisions = score(Scorer.of(wrap(fitted, X, risky=risky)), X, reasons=0).decision
    assert ((decisions == "high") == (fitted.predict(X) == risky)).all()


def test_what_gives_no_probability_of_two_classes_is_refused():
    X, y = lending()[WHOLE], is_bad()
    three, line = y + (X["late payments"] > 2), LinearRegression().fit(X, y)
    no_probability = [
        line,
        to_onnx(line, X.to_numpy(np.float32)[:1]),
        LinearSVC().fit(X, y),
        LogisticRegression(max_iter=999).fit(X, y).decision_function,
        xgboost.train({"objective": "binary:logitraw"}, xgboost.DMatrix(X, y), 2),
        lightgbm.train({"objective": "regression", "verbose": -1}, lightgbm.Dataset(X, y), 2),
    ]
    many = LogisticRegression(max_iter=9).fit(X, three)
    many_classes = [
        many,
        many.predict_proba,
        to_onnx(many, X.to_numpy(np.float32)[:1]),
        xgboost.XGBClassifier(n_estimators=2).fit(X, three).get_booster(),
        lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(X, three).booster_,
    ]
    for models, cause in (
        (no_probability, "no probability"),
        (many_classes, "more than two"),
        ([LogisticRegression()], "not fitted"),
    ):
        for model in models:
            with pytest.raises(InputError, match=cause):
                wrap(model, X)


def test_a_pickle_is_refused_with_how_to_export(cli):
    arguments = saved("lightgbm")
    Path("theirs.txt").write_bytes(pickle.dumps(theirs.made("lightgbm")[0]))
    for result in (cli(*arguments), cli("ask", "theirs.txt", "/why")):
        assert result.status == 2 and "pickle" in result.err and "save_model" in result.err


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost"])
def test_a_missing_library_says_what_to_install(cli, monkeypatch, kind):
    arguments, find = saved(kind), importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *more: None if name == kind else find(name, *more))
    assert f'pip install ".[{kind}]"' in cli(*arguments, *OUTCOMES).err


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "onnx"])
def test_a_file_that_was_cut_off_is_refused(cli, kind):
    arguments, path = saved(kind), Path(FILES[kind])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = cli(*arguments, *OUTCOMES)
    assert result.status == 2 and result.err.startswith("whyrisk: ") and not Path("model.json").exists()


def test_an_edited_or_newer_file_is_refused(tmp_path):
    theirs.wrapped("lightgbm").save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    assert load(path).hash == theirs.wrapped("lightgbm").hash
    for change, cause in (
        ({"is_reversed": True}, "checksum"),
        ({"model": "AAAA"}, "damaged"),
        ({"version": 99}, "Upgrade"),
    ):
        path.write_text(json.dumps(document | change))
        with pytest.raises(InputError, match=cause):
            load(path)
    with pytest.raises(InputError, match="lives only in Python"):
        theirs.wrapped("forest").save(path)


def test_a_conversation_wraps_a_classifier_by_itself():
    fitted, risks_of = theirs.made("forest")
    assert Conversation(fitted, cases=lending(), case="R0002").ask("/why").risk == pytest.approx(risks_of(lending())[1])
    with pytest.raises(InputError, match="Give `cases`"):
        Conversation(fitted)


def test_a_protected_column_is_called_unscored_only_if_the_model_ignores_it():
    table = lending().assign(sex=np.resize(["f", "m"], len(lending())))
    fitted = theirs.pipeline().fit(table.drop(columns="outcome"), is_bad())
    dictionary = pd.DataFrame({"name": ["sex", "job"], "kind": "protected"})
    with pytest.warns(UserWarning, match="'job' `protected`, but the model scores it"):
        chat = Conversation(wrap(fitted, table, dictionary=dictionary), cases=table, case="R0001")
    assert "does not score" in chat.ask("/effect sex").answer and "does not score" not in chat.ask("/effect job").answer


def test_a_scorecard_speaks_in_points(cli):
    assert cli(*saved("scorecard"), "--cutoff", "457").status == 0
    points = theirs.points(lending())
    cli("score", "model.json", "table.csv", "-o", "scores.csv")
    assert 457 in points and ((pd.read_csv("scores.csv").decision == "high") == (points < 457)).all()
    decision, sums = cli(
        "ask", "model.json", "/decision", "/path sum", "--cases=table.csv", "--case=R0001", "--cutoff=400", "--json"
    ).turns
    assert f"a score of {points[0]} points, where 400 passes" in decision["answer"]
    home = np.where(lending().home == "rent", -30, 20)
    assert f"Home: {home[0] - home.mean():+.1f} points" in sums["answer"]


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (theirs.CARD.replace("[2500.0,4500.0)", "[2400.0,4500.0)"), "overlaps another"),
        (theirs.CARD.replace("[-inf,60.5)%,%missing", "[-inf,60.5)"), "no bin for a gap in 'card usage'"),
        (theirs.CARD.replace("own%,%for free", "own"), "no bin for 'for free'"),
        (theirs.CARD.replace("[3.0,inf)", "3 or more"), "'3 or more' of 'late payments' is no interval"),
        (theirs.CARD.replace("home", "house"), "lacks 1 of the model's 5 inputs"),
        (theirs.CARD.drop(columns="points"), "no scorecard"),
    ],
)
def test_a_faulty_scorecard_names_its_fault(card, cause):
    with pytest.raises(InputError, match=cause):
        wrap(card, lending(), scale=theirs.SCALE)


def test_a_scorecard_as_a_spreadsheet_saves_it(tmp_path):
    card = theirs.CARD.rename(columns=str.title)
    card.loc[1, "Variable"] = "Monthly Income "
    (path := tmp_path / "card.csv").write_text("Our card;;\n\n" + card.to_csv(sep=";", index=False))
    assert risks(wrap(path, lending(), scale=theirs.SCALE)) == pytest.approx(theirs.made("scorecard")[1](lending()))


def test_only_a_scorecard_takes_a_scale_or_points(cli):
    assert "needs --scale" in cli(*saved("scorecard")[:-2]).err
    assert "is for a scorecard" in cli(*saved("lightgbm"), "--scale", theirs.SCALE).err
    assert "between 0 and 1" in cli(*saved("lightgbm"), *OUTCOMES, "--cutoff", "500").err
    assert "between 0 and 1" in cli("ask", "loans", "/why", "--cutoff", "500").err


def test_an_override_that_would_call_it_a_cam_is_refused(tmp_path):
    (tmp_path / "about_model.j2").write_text("This is a CAM.")
    with pytest.raises(InputError, match=r"about_model\.j2 leaves out wrapped"):
        Conversation(theirs.wrapped("lightgbm"), cases=lending(), templates=tmp_path)
