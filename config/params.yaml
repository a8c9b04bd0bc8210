# Every parameter, at its default. Copy this file, edit it, and pass it as params_file:=PATH.
# A launch argument of the same name overrides it. 0 and "" stand for "not given".

/**/receiver:
  ros__parameters:
    source: kerberos   # kerberos, kraken, heimdall, file or sim
    input: ""          # HOST[:PORT] for heimdall; a recording for file; a scene like scene.yaml for sim
    frequency: 0.0     # centre of the channel, Hz, or "F,F,..." for up to 16; by default 868e6, or a given band's middle
    bandwidth: 0.0     # width of the channel, Hz; by default 125e3

    gain: none         # of the tuners, dB; by default 22.9, or Heimdall's own
    sample_rate: 2.048e+6  # kerberos, kraken: samples a second
    tuners: ""         # kerberos, kraken: serial numbers or USB indices in channel order; by default 1000, 1001...
    recheck: 60.0      # kraken: seconds between checks on the noise source
    retune: false      # heimdall: whether to retune it when a channel is outside its band
    # By default the array is the one a recording names, or else the paper's: four in a line, 0.069 m apart.
    # That is assumed only for four channels near 868 MHz.
    array: ""          # ula, uca or custom
    spacing: 0.0       # ula: metres between neighbours, channel 0 on the left
    radius: 0.0        # uca: metres, channel 0 ahead, numbered clockwise from above
    positions: ""      # custom: "x,y x,y ..." in metres, x ahead and y left
    frame_id: array    # the array's coordinate frame

    elements: 0        # sim: how many a line or circle has; by default 4
    seed: 0            # sim: of its random numbers

/**/detector:
  ros__parameters:
    detector: adaptive  # adaptive learns the noise; fixed is the paper's threshold
    threshold: 1.0e-4   # fixed: over 90% of the off-diagonal magnitudes must pass it; full scale is 1

/**/estimator:
  ros__parameters:
    estimator: auto    # deepaoanet, music or a model file; auto is deepaoanet where it fits the array, else music

/**/visualizer:
  ros__parameters:
    lifetime: 2.0      # how long a bearing stays drawn, seconds
