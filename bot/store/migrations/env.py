"""Alembic's entry point. `bot.store.schema` supplies the connection and the transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
