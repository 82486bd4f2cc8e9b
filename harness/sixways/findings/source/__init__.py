"""The Python worker's source, read as text and cut down to what one route or loader needs."""
