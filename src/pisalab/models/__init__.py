"""The estimators that tune themselves, how any estimator is fitted, and ``model.json``."""
