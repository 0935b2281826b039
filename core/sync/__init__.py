"""The default method: fitted projections of mouth and sound, matched by differential evolution."""

PAIRS = 8
"""How many signals are drawn from a mouth, each with its partner from the sound."""
MAX_OFFSET = 27
"""The most frames that sound may be early or late: a second, and the little that any footage is off."""
