"""Choosing a font that can write a name."""

from functools import cache

from matplotlib import font_manager


@cache
def font_for(text: str) -> str:
    """Return the path of matplotlib's own font or, for scripts that it lacks, of an installed one."""
    own = str(font_manager.findfont("DejaVu Sans"))
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    # "Last Resort" claims every character, and draws boxes.
    usable = (font for font in upright if "Last" not in font.name)
    for path in (own, *(font.fname for font in sorted(usable, key=lambda font: font.weight != 400))):
        font = font_manager.get_font(path)
        if all(font.get_char_index(ord(character)) for character in text):
            return path
    return own
