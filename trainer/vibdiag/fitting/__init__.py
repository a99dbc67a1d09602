"""From a feature table to a validated model: the one pipeline, and its stages."""
