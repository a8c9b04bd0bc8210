# Estimates or labels that hold on one channel for one span of time.

std_msgs/Header header                # the stamp is the start of the span
builtin_interfaces/Duration duration  # a frame, a turn of the antenna, or a packet's airtime
float64 frequency                     # centre of the channel, Hz; NaN for a label that holds on any
string method                         # the estimator, or where a label came from
Bearing[] bearings                    # strongest first
