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
    estimator: auto    # deepaoanet, deepaoanet-cnn, bartlett, capon, music, root-music, ml or a model file
    calibration: ""    # a file from deepaoa calibrate

/**/visualizer:
  ros__parameters:
    lifetime: 2.0      # how long a bearing stays drawn, seconds

/**/labeler:
  ros__parameters:
    gps: ""            # PORT or PORT@BAUD; by default 9600 baud
    latitude: none     # of a fixed station, in place of a GPS
    longitude: none
    heading_deg: none  # of the array's front, clockwise from true north
    compass: ""        # an NMEA compass's port, if it is not the GPS's; by default 4800 baud
    declination_deg: none  # of magnetic north, east of true, for a compass or IMU
    lora: ""           # the LoRa modem's port; by default 9600 baud, or 115200 for a Reyax
    modem: transparent # or reyax
    spreading_factor: 7  # of the beacon's packets, which sets their airtime
    modem_delay: 0.0   # seconds from a packet's end until the modem passes it on
    azimuth_deg: none  # the transmitter's true azimuth, indoors
    frequency: 0.0     # the beacon's channel, where several are watched: the first given
    frame_id: array

/**/recorder:
  ros__parameters:
    output: ""         # the bag's folder; by default named after the time
    iq: false          # whether to record IQ too, at 15 GB an hour
    split_mb: 1000.0   # the size at which a bag goes on to another file
    reserve_mb: 200.0  # recording stops when the disk has only so much free

/**/player:
  ros__parameters:
    input: ""          # a bag
    rate: 1.0          # how many times faster than it was recorded
    frame_id: array

/**/yagi:
  ros__parameters:
    source: rtlsdr     # rtlsdr, soapy or sim
    input: ""          # an RTL-SDR's serial number or index, or a SoapySDR device string like driver=uhd
    frequency: 0.0     # by default 868e6
    bandwidth: 0.0     # by default 125e3
    gain: none         # dB; by default 22.9
    sample_rate: 2.048e+6
    rotator: roboclaw  # or rotctld
    motor: ""          # the RoboClaw's PORT or PORT@BAUD, by default 38400; or rotctld's HOST[:PORT]
    counts_per_turn: 0.0  # roboclaw: of the encoder, for one turn of the antenna
    turn_s: 10.0       # roboclaw: seconds for a turn
    drift_deg: 0.0     # roboclaw: what the encoder gains in a turn, from deepaoa yagi drift
    index_mark: false  # roboclaw: whether a mark at the mount's front is wired to the second encoder input
    estimator: auto    # pattern, peak or a file from deepaoa yagi train
    seed: 0            # sim
    frame_id: array

/**/tracker:
  ros__parameters:
    frame_id: array

/**/locator:
  ros__parameters:
    memory_s: 86400.0  # how long a bearing counts towards a position

/**/page:
  ros__parameters:
    page: ""           # PORT, or HOST:PORT to let other machines see it; with none there is no page
