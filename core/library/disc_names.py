"""Disc numbers in the names of albums and directories."""

import re

_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DISC = re.compile(
    rf"""(?:^|(?P<separator>[\s(\[{{_,-]+))(?P<word>cd|dis[ck]|disque)[\s_.\#-]*
    (?P<number>\d{{1,2}}|{"|".join(_NUMBER_WORDS)})
    (?:\s*(?:of|/)\s*\d{{1,2}})?
    # A subtitle, or a closing bracket and further remarks. "CD1-2345" is a catalogue number.
    (?:(?!-\d)\s*[-:(\[].*|(?P<bracket>[)\]}}])(?P<remarks>\s*[(\[].*)?)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_UNCLOSED_BRACKET = re.compile(r"[(\[{][^)\]}]*$")


def split_disc_suffix(name: str) -> tuple[str, int]:
    """Split "Album (Disc 2)" into ("Album", 2) and "CD1" into ("", 1); "Album" is ("Album", 0)."""
    position = 0
    while match := _DISC.search(name, position):
        album, position = name[: match.start()], match.end("number")
        if _UNCLOSED_BRACKET.search(album):
            # "(Deluxe, CD 2)" and "(Live Disc 2)" are discs; "[QRS CD06]" is a catalogue number.
            is_disc = match["word"].lower() != "cd" or match["separator"] in (", ", " - ")
            if not (is_disc and match["bracket"]):
                continue
            album += match["bracket"]
        number = match["number"].lower()
        disc = int(number) if number.isdigit() else _NUMBER_WORDS.index(number) + 1
        return album + (match["remarks"] or ""), disc
    return name, 0
