"""Small pieces of English."""

NUMBERS = ("no", "a", "two", "three", "four", "five", "six", "seven", "eight", "nine")
BLIND = {
    "absent": "there was no camera",
    "stale": "the camera gave no recent picture",
    "dark": "the picture was too dark",
    "blocked": "the camera was blocked",
}


def one(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def counted(count: int, noun: str) -> str:
    if count == 1:
        return one(noun)
    return f"{NUMBERS[count] if count < len(NUMBERS) else count} {noun}{'es' if noun.endswith('s') else 's'}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def ahead(distance_m: float) -> str:
    return f"{distance_m:.0f} m ahead" if distance_m >= 1 else "less than a metre ahead"


def kmh(speed_m_s: float) -> str:
    return f"{3.6 * abs(speed_m_s):.0f} km/h"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
