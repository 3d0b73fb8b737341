"""The parts of the `cluster` benchmark."""
