"""What a device and the relay server both need to talk: addresses, the protocol, and joined streams."""
