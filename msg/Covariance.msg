# One frame's spatial covariances, the mean of x x^H, and the detector's verdict. Noise frames are sent too.
# Complex numbers are real, imaginary pairs, and matrices go row by row. M is the number of elements.

std_msgs/Header header                # the stamp is the time of the first sample
uint64 sequence                       # that of the IqFrame
builtin_interfaces/Duration duration
FrontEnd front_end
float32[] windows                     # complex W x M x M: W equal windows, in time order
float64 independent_samples           # in the whole frame
bool[] active                         # for each window, whether it holds a signal
float32[] noise                       # complex M x M, as learned; empty until there has been a silence
float64 noise_samples                 # independent samples behind the noise
float32[] clipped                     # as in the IqFrame
