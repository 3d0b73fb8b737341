"""Training the built-in backend's tagger, and a small Stanza pipeline, on a treebank."""
