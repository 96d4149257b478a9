"""How the outside reaches this computer. Nothing does yet: the service listens on loopback only."""
