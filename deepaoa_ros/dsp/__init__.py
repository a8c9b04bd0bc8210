"""From raw samples to detected covariances."""
