"""What a team's own tickets and repository suggest: duplicates, the component, whom to ask."""
