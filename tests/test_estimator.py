import warnings

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import applicants

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier


@parametrize_with_checks([CAMClassifier()])
def test_scikit_learn_conventions(estimator, check):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*(may leak|training range).*")
        check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pipelines_searches_and_the_saved_file(tmp_path):
    table = applicants(500)
    X, y = table.drop(columns="outcome"), table.outcome == "bad"
    pipeline = make_pipeline(
        FunctionTransformer(lambda frame: frame.drop(columns="sex")), CAMClassifier(encoder="none")
    )
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc").mean() > 0.7
    best = GridSearchCV(CAMClassifier(encoder="none"), {"cutoff": [0.05, 0.5]}, cv=2).fit(X, y).best_estimator_
    assert best.cutoff == 0.5
    best.save(tmp_path / "model.json")
    turn = Conversation(tmp_path / "model.json", cases=X, case="A0007").ask("/decision")
    assert turn.risk == pytest.approx(best.predict_proba(X)[6, 1])
    assert np.array_equal(best.predict(X[X.columns[::-1]]), best.predict_proba(X)[:, 1] > 0.5)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", ["shaped", "paper"])
def test_weights_move_the_mean_risk_to_the_weighted_share(method):
    table = applicants(600)
    X, y = table[["income", "usage", "home"]], table.outcome == "bad"
    weights = np.where(y, 3.5, 0.8)
    risks = CAMClassifier(encoder="none", method=method).fit(X, y, weights).predict_proba(X)[:, 1]
    assert np.average(risks, weights=weights) == pytest.approx(np.average(y, weights=weights), abs=0.005)


@pytest.mark.parametrize("kind", [object, str])
@pytest.mark.parametrize("labels", [("-", "+"), ("?", "NA")], ids="".join)
def test_arrays_of_text_and_labels_that_look_like_gaps(kind, labels):
    table = applicants(400)
    X, y = table[["usage", "home", "grade"]], np.where(table.outcome == "bad", *labels)
    fitted = CAMClassifier(risky=labels[0]).fit(X.to_numpy(kind), y)
    named = CAMClassifier(encoder="none").fit(X := X.set_axis(["x0", "x1", "x2"], axis=1), table.outcome == "bad")
    assert fitted.predict_proba(X.to_numpy(kind))[:, list(fitted.classes_).index(labels[0])] == pytest.approx(
        named.predict_proba(X)[:, 1]
    )
    assert set(fitted.predict(X.to_numpy(kind))) == set(labels)
