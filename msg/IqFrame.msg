# Coherent samples of one channel, filtered and mixed to zero. The converter's full scale is 1.
# Complex numbers are real, imaginary pairs. M is the number of elements.

std_msgs/Header header       # the stamp is the time of the first sample
uint64 sequence              # rises by one a frame on each frequency, so a jump is a loss
FrontEnd front_end
float32[] samples            # complex, element by element: M x N
float64 independent_samples  # what the N samples are worth, the filter having correlated them
float32[] band_covariance    # complex M x M, of the whole band before filtering; empty if unknown
float32[] clipped            # for each element, the share of raw samples at the converter's limit; empty if unknown
