<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on loopback alone. Shared memory is left out: it fails silently between users and containers,
     and a process that is killed leaves its segments behind. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <sendBufferSize>4194304</sendBufferSize>
      <receiveBufferSize>4194304</receiveBufferSize>
      <maxInitialPeersRange>48</maxInitialPeersRange>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="roadwitness" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <builtin>
        <!-- A node that was killed is forgotten after this, rather than after 20 s. -->
        <discovery_config>
          <leaseDuration><sec>10</sec></leaseDuration>
          <leaseAnnouncement><sec>2</sec></leaseAnnouncement>
        </discovery_config>
        <!-- Naming a unicast locator switches multicast discovery off. -->
        <metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></metatrafficUnicastLocatorList>
        <initialPeersList><locator><udpv4><address>127.0.0.1</address></udpv4></locator></initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- Room for messages is taken as they come. By default each of a node's many endpoints reserves it for 100. -->
  <data_writer profile_name="writer" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
    <!-- A raw image overflows a stock socket buffer. What is lost has to be sent again before the next image. -->
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>20000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>0</nanosec></nackResponseDelay>
    </times>
  </data_writer>
  <data_reader profile_name="reader" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
    <times><heartbeatResponseDelay><sec>0</sec><nanosec>0</nanosec></heartbeatResponseDelay></times>
  </data_reader>
</profiles>
