"""From a report's raw text to prose, code, logs, stack frames and words."""
