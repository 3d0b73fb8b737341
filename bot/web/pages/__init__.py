"""The HTML pages and their forms, over the functions of `api`."""
