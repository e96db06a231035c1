"""Runs the real kernels to discover and check typing rules."""
