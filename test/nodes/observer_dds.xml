<?xml version="1.0" encoding="UTF-8"?>
<!-- For the observers of tests and benchmarks. On a busy machine a starting node can miss its one reply, and by default the
     observer would announce itself again only 3 s later. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="observer" is_default_profile="true">
    <rtps><builtin><discovery_config>
      <leaseAnnouncement><sec>0</sec><nanosec>50000000</nanosec></leaseAnnouncement>
    </discovery_config></builtin></rtps>
  </participant>
</profiles>
