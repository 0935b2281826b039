"""The job bodies, and the two ways to run them: Celery and a local pool."""
