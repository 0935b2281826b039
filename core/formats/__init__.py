"""Reading and writing the text files that lipline exchanges with people and other programs."""
