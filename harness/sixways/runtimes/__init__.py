"""Locked environments, the launchers that build them, and the client that talks to their workers."""
