"""What `fit` and `sample` share: result tables, comparison and cross-validation."""
