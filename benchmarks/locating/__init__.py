"""What the three localization benchmarks share."""
