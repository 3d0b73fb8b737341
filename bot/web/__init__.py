"""The review page, its JSON API, probes, metrics and webhooks. They read rows and write rows."""
