"""Two palettes with the same names: true colour, and what the Linux console has."""

import os

from textual.theme import Theme

# name: (true colour, console). The console has 16 colours for text, but only the first 8 for backgrounds.
_COLOURS = {
    "page": ("#0e1219", "ansi_black"),
    "ink": ("#d5dae3", "ansi_white"),
    "strong": ("#ffffff", "ansi_bright_white"),
    "quiet": ("#8b96a8", "ansi_white"),
    "rule": ("#39455a", "ansi_bright_black"),
    "title": ("#6cc7f0", "ansi_bright_cyan"),
    "key": ("#f5c451", "ansi_bright_yellow"),
    "good": ("#6fd08c", "ansi_bright_green"),
    "bad": ("#ff7b72", "ansi_bright_red"),
    "curve": ("#3f9fd0", "ansi_cyan"),
    "bar": ("#1c2a44", "ansi_blue"),
    "chosen": ("#6cc7f0", "ansi_cyan"),
    "alarm": ("#b62324", "ansi_red"),
    "virtual": ("#7a45b8", "ansi_magenta"),
}


def has_few_colours(colour_system: str | None) -> bool:
    """Whether to draw for the Linux console. Its TERM counts for more than an inherited COLORTERM."""
    return os.environ.get("TERM", "").startswith("linux") or colour_system == "standard"


def make_theme(console: bool) -> Theme:
    colours = {name: pair[console] for name, pair in _COLOURS.items()}
    stock = {  # the names that Textual's own style sheets use
        "ansi-background": colours["page"],
        "ansi-foreground": colours["ink"],
        "input-cursor-background": colours["ink"],
        "input-cursor-foreground": colours["page"],
        "input-cursor-text-style": "none",
        "input-selection-background": colours["chosen"],
        "input-selection-foreground": colours["page"],
    }
    return Theme(
        name="hsbox",
        ansi=console,
        primary=colours["chosen"],
        foreground=colours["ink"],
        background=colours["page"],
        variables=colours | stock,
    )
