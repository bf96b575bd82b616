"""The steps of a scikit-learn Pipeline, followed column by column."""
