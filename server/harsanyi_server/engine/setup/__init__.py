"""harsanyi.toml: its format, and how it is drafted from data and checked against the model."""
