"""The parts of the `related` benchmark."""
