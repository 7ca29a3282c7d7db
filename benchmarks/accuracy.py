"""Five-fold AUC and seconds a fit, on one thread, beside EBM, gradient boosting and logistic regression."""

import warnings

import numpy as np
from common import task_from_arguments
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, QuantileTransformer
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
task = task_from_arguments(__doc__, paper={"action": "store_true", "help": "add --method paper (extra `train`)"})
categories = make_column_selector(dtype_include="category")
models = {
    "whyrisk": task.classifier(),
    **({"whyrisk, --method paper": task.classifier(method="paper")} if task.options.paper else {}),
    "EBM, one bag": ExplainableBoostingClassifier(outer_bags=1, n_jobs=1, random_state=0),
    "HistGradientBoosting": make_pipeline(
        make_column_transformer(
            (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), categories), remainder="passthrough"
        ),
        HistGradientBoostingClassifier(random_state=0),
    ),
    "logistic on quantiles": make_pipeline(
        make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", min_frequency=20), categories),
            remainder=make_pipeline(SimpleImputer(strategy="median"), QuantileTransformer(random_state=0)),
        ),
        LogisticRegression(max_iter=1000),
    ),
}
task.classifier().fit(task.features, task.is_risky)  # Loads the encoder.
folds = StratifiedKFold(5, shuffle=True, random_state=0)
for name, model in models.items():
    with threadpool_limits(1):
        found = cross_validate(model, task.features, task.is_risky, cv=folds, scoring="roc_auc", error_score="raise")
    print(f"{name:25} AUC {np.mean(found['test_score']):.4f}  {np.mean(found['fit_time']):6.1f} s a fit", flush=True)
