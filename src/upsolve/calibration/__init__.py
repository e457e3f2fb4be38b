"""Measures and recalibrators: arrays in, numbers out."""
