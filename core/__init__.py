"""Media, faces, audio, information, optimisers, methods, timelines and formats."""
