"""People's decisions, and keeping each ticket's outbox and state as its plan says."""
