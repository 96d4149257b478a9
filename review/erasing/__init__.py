"""Erasing for good: what that covers, the erasure itself, and the clearing-up on the disk."""
