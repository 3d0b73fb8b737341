"""The review page's users, their logins, and the record of what they did."""
