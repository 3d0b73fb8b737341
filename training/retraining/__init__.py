"""Going on from a trained bundle, with a team's own labels, tickets and fixes."""
