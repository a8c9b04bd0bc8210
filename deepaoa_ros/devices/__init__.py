"""Sources of live samples, behind one interface."""
