"""Pipelines as people write them. The tests and the benchmarks import them all."""

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from tests.importers.cases import NUMBERS, TEXTS, table


def tree():
    return DecisionTreeClassifier(max_depth=5, random_state=0)


def forest():
    return ensemble.RandomForestClassifier(5, max_depth=4, random_state=0)


def boosting():
    return ensemble.GradientBoostingClassifier(n_estimators=6, random_state=0)


def prepared(*steps, encoder=None, sparse_threshold=0.0):
    """Numbers are imputed and go through `steps`. Text is encoded."""
    if encoder is None:
        encoder = preprocessing.OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), *steps), NUMBERS),
        (encoder, TEXTS),
        sparse_threshold=sparse_threshold,
    )


def scaled(model):
    return make_pipeline(prepared(preprocessing.StandardScaler()), model)


def bins(encode):
    return preprocessing.KBinsDiscretizer(4, encode=encode, strategy="uniform")


def logged():
    logarithm = preprocessing.FunctionTransformer(np.log1p)
    return make_column_transformer((logarithm, ["age", "debts"]), ("passthrough", ["income"]))


PIPELINES = {
    "one-hot, tree": lambda: make_pipeline(prepared(), tree()),
    "imputed text, tree": lambda: make_pipeline(
        prepared(
            encoder=make_pipeline(
                SimpleImputer(strategy="most_frequent"),
                preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            )
        ),
        tree(),
    ),
    "StandardScaler, tree": lambda: scaled(tree()),
    "StandardScaler, forest": lambda: scaled(forest()),
    "MinMaxScaler, boosting": lambda: make_pipeline(
        prepared(preprocessing.MinMaxScaler()), boosting()
    ),
    "RobustScaler, LightGBM": lambda: make_pipeline(
        prepared(preprocessing.RobustScaler()), LGBMClassifier(n_estimators=5, verbose=-1)
    ),
    "sparse and scaled, XGBoost": lambda: make_pipeline(
        prepared(preprocessing.RobustScaler(), sparse_threshold=1.0),
        XGBClassifier(n_estimators=4, max_depth=3),
    ),
    "PowerTransformer": lambda: make_pipeline(prepared(preprocessing.PowerTransformer()), tree()),
    "QuantileTransformer": lambda: make_pipeline(
        prepared(preprocessing.QuantileTransformer(n_quantiles=50)), tree()
    ),
    "ordinal bins": lambda: make_pipeline(prepared(bins("ordinal")), tree()),
    "one-hot bins": lambda: make_pipeline(prepared(bins("onehot")), tree()),
    "Binarizer": lambda: make_pipeline(prepared(preprocessing.Binarizer(threshold=1.5)), tree()),
    "log1p": lambda: make_pipeline(logged(), tree()),
    "TargetEncoder": lambda: make_pipeline(
        prepared(encoder=preprocessing.TargetEncoder()),
        ensemble.HistGradientBoostingClassifier(max_iter=5),
    ),
    "feature selection": lambda: make_pipeline(
        prepared(), VarianceThreshold(), SelectKBest(k=6), tree()
    ),
    "SMOTE": lambda: make_sampling_pipeline(
        prepared(preprocessing.StandardScaler()), SMOTE(random_state=0), forest()
    ),
    "fixed cut-off, tree": lambda: FixedThresholdClassifier(scaled(tree()), threshold=0.2),
    "fixed cut-off, forest": lambda: scaled(
        FixedThresholdClassifier(
            ensemble.ExtraTreesClassifier(10, max_depth=3), threshold=0.3, pos_label=0
        )
    ),
    "tuned cut-off, boosting": lambda: TunedThresholdClassifierCV(scaled(boosting()), cv=2),
    "calibrated trees": lambda: CalibratedClassifierCV(scaled(tree()), method="isotonic", cv=3),
    "calibrated boosting": lambda: scaled(CalibratedClassifierCV(boosting(), cv=2, ensemble=False)),
    "bagging": lambda: scaled(
        ensemble.BaggingClassifier(tree(), 4, max_features=0.7, random_state=0)
    ),
    "regression tree": lambda: scaled(DecisionTreeRegressor(max_depth=4)),
    "regression forest": lambda: scaled(
        ensemble.RandomForestRegressor(4, max_depth=4, random_state=0)
    ),
    "regression boosting": lambda: scaled(ensemble.GradientBoostingRegressor(n_estimators=5)),
    "regression bagging": lambda: scaled(
        ensemble.BaggingRegressor(DecisionTreeRegressor(max_depth=3), 3)
    ),
    "regression, Poisson": lambda: scaled(
        ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5)
    ),
    "regression, LightGBM": lambda: scaled(
        LGBMRegressor(objective="tweedie", n_estimators=5, verbose=-1)
    ),
    "regression, XGBoost": lambda: scaled(XGBRegressor(n_estimators=4, max_depth=3)),
    "regression on a logarithm": lambda: TransformedTargetRegressor(
        scaled(ensemble.GradientBoostingRegressor(n_estimators=5)), func=np.log, inverse_func=np.exp
    ),
}


def fitted(name, gaps=True):
    """The pipeline, and the rows that it was fitted on."""
    is_regression = name.startswith("regression")
    frame, target = table(9 if is_regression else 2, gaps)
    return PIPELINES[name]().fit(frame, target + 1.0 if is_regression else target), frame
