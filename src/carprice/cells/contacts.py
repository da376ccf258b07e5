"""The shapes of e-mail addresses and phone numbers."""

import re

# Chinese and Japanese put no space around an address, so their letters end one.
_LETTER = r"[^\W\u2e80-\ud7ff]"
EMAIL = re.compile(
    rf"""(?<!{_LETTER})(?<![.+'%-]) (?:{_LETTER}|[.+'%-])+
    (?:@|\ ?[(\[]at[)\]]\ ?|\ @\ ) (?![\d.]+[.]?rpm) (?:{_LETTER}|-)+
    (?: (?:\.|\ ?[(\[]dot[)\]]\ ?) (?:{_LETTER}|-)+ )*
    (?:\.|\ ?[(\[]dot[)\]]\ ?) [^\W\d_\u2e80-\ud7ff]{{2,}}""",
    re.VERBOSE | re.IGNORECASE,
)
_GAP = r"[\ _./\u2010-\u2015-]"
_MORE = rf"(?:(?:{_GAP}|[()]){{0,3}}\d)"  # one more digit
_CALL = (
    r"call|text|ring|tel|tél|tlf|phone|telefon[eo]?|teléfono|téléphone|mob|mobile?|handy|fax"
    r"|whatsapp|contact|(?:cell?|ph|hp)[.:]|тел|телефон"
)
_NOT_A_PHONE = re.compile(
    r"\b(?:part|p/?n|oem?|mpn|sku|ean|upc|isbn|art|article|item|serial|s/n|ref|model)"
    r"\W{0,3}(?:(?:no|nr|number)\W{0,3})?(?:\d )?$",
    re.IGNORECASE,
)
PHONE = re.compile(
    rf"""(?<![\da-z])(?:
        (?P<cue>(?:{_CALL}|电话|電話|手机|☎|📞)(?:\W{{1,3}}(?:me|us|on|at|no|nr|number)){{0,2}}\W{{0,3}})
            \+?\(?\d{_MORE}{{6,14}}
      | (?<![\da-z][/-])(?<!\d[.,])(?:
          \(?(?:\+\ ?|00)[1-9]{_MORE}{{7,14}}                        # international
        | (?!\d\d[./-]\d\d[./-](?:19|20)\d\d\b(?![./-]))
          \(?0[1-9]{_MORE}{{7,10}}                                   # with a trunk prefix
        | (?:[178]{_GAP}?)?\(\d{{2,4}}\){_MORE}{{6,9}}               # an area code in brackets
        | (?:[178]{_GAP})?\d{{3}}{_GAP}\d{{3}}{_GAP}\d\d{_GAP}?\d\d  # North America, Russia
        | 1[3-9]\d{_GAP}\d{{4}}{_GAP}\d{{4}}                         # China
        | [6-9]\d{{4}}\ (?!\d\d000)\d{{5}}                           # India
        | [4-9]\d\d(?:[\ -](?!000)\d{{3}}){{2}} | [6-9]\d\d(?:\ \d\d){{3}}  # Spain, Poland
        | [689]\d{{3}}\ (?!\d\d00)\d{{4}}                            # Singapore, Hong Kong
        | [1-9]\d{{8,11}}(?<!0000)
      )
    )(?![\da-z])""",
    re.VERBOSE | re.IGNORECASE,
)
_WHOM = re.compile(
    r"\b((?i:call|text|ring|contact|e-?mail|ask for|speak to):? )"
    r"(?:M[rs]s?\.? )?[A-Z][^\W\d_A-Z]+(?: [A-Z][\w'-]+)?"
)


def without_contacts(text: str, has_address: bool, has_digits: bool) -> str:
    """The text less its addresses and phone numbers, and the name in "call Ann Lee on ...".

    The two flags say which it may have, so that the other is not searched for.
    """
    rest = EMAIL.sub(" ", text) if has_address else text
    rest = PHONE.sub(_without_phone, rest) if has_digits else rest
    return text if rest == text else _WHOM.sub(r"\1", rest)


def _without_phone(match: re.Match[str]) -> str:
    is_code = _NOT_A_PHONE.search(match.string, max(match.start() - 20, 0), match.start())
    return match[0] if is_code and match[0][0].isdigit() else f"{match['cue'] or ''} "
