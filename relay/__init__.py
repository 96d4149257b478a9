"""How the outside reaches this computer: OAuth, the public inbox, and both ends of the relay."""
