"""Manifests, graphs and containers as files: reading, checking and editing them."""
