"""What a team's own tickets and repository suggest: duplicates, fields and owners."""
