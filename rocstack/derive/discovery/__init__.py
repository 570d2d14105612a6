"""Discovery: finding what a build lacks."""
