"""Changing a component: shells in its root, patches from edits, and its next version."""
