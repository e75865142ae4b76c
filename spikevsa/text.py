"""Users' text, made safe to show."""


def shorten(text: str, width: int = 24) -> str:
    """One printable line of at most ``width`` characters."""
    text = "".join(character if character.isprintable() else " " for character in text[: width + 1])
    return text if len(text) <= width else text[: width - 3] + "..."


def plain(label: str) -> str:
    """A label without markup, for Nengo GUI, which puts labels into its page as they are."""
    return label.replace("<", "\u2039").replace(">", "\u203a")
