"""The files that hold samples and covariances."""
