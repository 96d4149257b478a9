"""Bringing memories in: from other tools through the review queue, and from another FlowState directly."""
