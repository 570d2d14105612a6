"""The HTML report. Python writes all its content; the script only shows, hides and moves focus."""
