"""Statistical models and estimators. They compute; they know nothing of files or reports."""
