"""Angles, poses, labels, tracks and positions."""
