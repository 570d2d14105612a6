"""What compiled files hold: symbols, needed libraries and GPU code."""
