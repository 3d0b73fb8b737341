"""An inverted index on disk, in sparse arrays: for code, commits and past tickets alike."""
