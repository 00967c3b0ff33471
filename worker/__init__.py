"""The Celery app, and the scoring task: its loop over batches under a lease."""
