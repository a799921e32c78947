"""Where things stand: findings, the report model, the release gate, and the page made of them."""
