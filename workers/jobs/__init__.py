"""The jobs, as plain functions. The in-process runner and Celery both call these."""
