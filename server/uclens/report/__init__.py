"""Reports a project's state: findings, id navigation, the report model and page, and the release gate."""
