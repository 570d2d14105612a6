"""Order builds."""
