"""Taking e-mail addresses and phone numbers out of a cell's text."""

import re
from unicodedata import normalize

PHONE_DIGITS = 7
_NOT_DIGITS = bytes(set(range(128)) - set(b"0123456789"))
_MANY_DIGITS = re.compile(rf"\d(?:[ _./()\u2010-\u2015-]{{0,3}}\d){{{PHONE_DIGITS - 1}}}")


def scrub(text: str) -> str:
    """The text without addresses and phone numbers, nor the name in "call Ann Lee on ..." by them.

    Digits alone stay, because only their column can tell a phone number from a code.
    """
    if text.isascii():  # nearly every cell leaves here, at a tenth of a pattern's cost
        digits = len(text.encode().translate(None, _NOT_DIGITS))
        if digits < PHONE_DIGITS and "@" not in text and "(" not in text and "[" not in text:
            return text
    plain = normalize("NFKC", text)
    has_address = "@" in plain or "at)" in plain.lower() or "at]" in plain.lower()
    has_digits = bool(_MANY_DIGITS.search(plain)) and not text.strip().isdecimal()
    if not (has_address or has_digits):
        return text
    from carprice.cells.contacts import without_contacts  # its patterns take 20 ms to compile

    rest = without_contacts(plain, has_address, has_digits)
    return text if rest == plain else rest
