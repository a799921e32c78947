"""Where things stand: findings, the meaning of ids, the report model, its forms, and the release gate."""
