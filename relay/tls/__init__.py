"""TLS keys and certificates, and getting them by ACME, for a device and for the relay server."""
