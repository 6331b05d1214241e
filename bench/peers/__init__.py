"""The scripts that Bellwether is timed against."""
