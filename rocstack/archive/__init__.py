"""What a distribution's archive says about its packages."""
