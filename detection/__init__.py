"""Sampled values and names in, labels and fingerprints out."""
