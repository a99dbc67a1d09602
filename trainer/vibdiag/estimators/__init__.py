"""The classifiers and selectors, as scikit-learn estimators."""
