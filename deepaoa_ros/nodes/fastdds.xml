<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="deepaoa_ros" is_default_profile="true">
    <rtps>
      <!-- A restarted node would take the port of the one that was killed. With Fast DDS 2.14 its peers may then
           go on writing to the dead one's shared memory for ever, so each process has a port of its own. -->
      <port><offsetd3>${DEEPAOA_PORT_OFFSET}</offsetd3></port>
      <!-- A peer that is still starting can miss the usual five, and the next comes 3 s later. -->
      <builtin><discovery_config><initialAnnouncements><count>20</count></initialAnnouncements></discovery_config></builtin>
    </rtps>
  </participant>
</profiles>
