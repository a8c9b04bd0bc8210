"""Training the networks. Nothing that runs live imports this."""
