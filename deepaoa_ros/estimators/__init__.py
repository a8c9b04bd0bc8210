"""From covariances to bearings, behind one interface."""
