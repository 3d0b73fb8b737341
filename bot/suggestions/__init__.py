"""A project's past tickets: reading them, keeping their index, and suggesting from them."""
