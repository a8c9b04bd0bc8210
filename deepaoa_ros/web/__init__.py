"""The live page: what it shows, and the server for it."""
