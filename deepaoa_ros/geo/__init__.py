"""Angles and their conventions."""
