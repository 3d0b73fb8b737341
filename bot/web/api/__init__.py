"""The JSON API. The pages call these same functions, and only draw what they return."""
