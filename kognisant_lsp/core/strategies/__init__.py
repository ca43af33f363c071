"""The ways to do a turn's work, and the table that chooses among them."""
