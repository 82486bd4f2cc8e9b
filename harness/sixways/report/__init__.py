"""A run as HTML, as JUnit XML and in the terminal."""
