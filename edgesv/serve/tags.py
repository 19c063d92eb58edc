"""Put the speaker's name before a transcript, in a way that no speech can imitate."""

import unicodedata


def _without_brackets(text: str) -> str:
    """Every kind of bracket becomes a round one, and the text one line."""
    rounded = {"Ps": "(", "Pe": ")"}
    return " ".join("".join(rounded.get(unicodedata.category(letter), letter) for letter in text).split())


def tagged(text: str, speaker: str | None) -> str:
    text = _without_brackets(text)
    return f"[{_without_brackets(speaker)}] {text}" if speaker and text else text
