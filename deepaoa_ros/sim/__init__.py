"""Simulated transmitters, sites and receivers."""
