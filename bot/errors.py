"""Failures that users are shown as one message, without a traceback."""


class MandelbotError(Exception):
    """A failure whose message names the cause and, where there is one, the fix."""

    exit_code = 1


class InputError(MandelbotError):
    """A report, file, revision or option that cannot be used as given."""

    exit_code = 2


class ConfigError(InputError):
    """A setting that is missing or wrong."""
