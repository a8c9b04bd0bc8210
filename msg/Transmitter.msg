# Where bearings place a transmitter.

string id                          # stable while it is followed
float64 frequency                  # Hz
float64 latitude                   # degrees, WGS 84, as in NavSatFix
float64 longitude
float64[4] position_covariance     # east and north, row by row, square metres
uint32 num_bearings                # that support it
builtin_interfaces/Time last_heard
