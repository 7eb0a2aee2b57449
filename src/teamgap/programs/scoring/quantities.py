"""Reads the quantities in an answer. A number that is only a part of something larger is read as no quantity."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from itertools import pairwise

from teamgap.programs.scoring.answers import LIST_MARK, undecorated, unlisted
from teamgap.programs.scoring.units import CURRENCIES, CURRENCY, SCALE, SCALES, UNIT, names_unit, unit_name

_QUANTITY = re.compile(
    rf"""
    (?:(?<![a-z])(?P<minus>minus|negative)\ )?
    (?:(?<![a-z])(?P<currency>{CURRENCY})\ ?|(?<![a-z\d])(?<![a-z]-)(?<!\d[.,]))
    (?P<digits>(?:(?<![\d%)])-)?
        (?:\d+\ (?:and\ )?\d+/\d+ | [1-9]\d{{0,2}}(?:\ \d{{3}})+(?!\d) | (?<![\w.])\.\d+ | \d+)
        (?:[.,:/-]\d+)*)
    (?:(?:e|\ ?[x\u00d7]\ ?10\^\{{?)(?P<exponent>[+-]?\d+)\}}?)?
    (?P<scales>(?:[ -]?{SCALE.replace(" ", "[ ]")}){{1,3}} | (?:k|(?-i:[MB])|(?(currency)\ ?[kmb]|(?!)))(?![a-z]))?
    (?:st|nd|rd|th|[ -]?(?P<unit>(?-x:{UNIT})))?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LETTER_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_POINT_FORM = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d+)?")
_COMMA_FORM = re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+),\d+|[1-9]\d{0,2}(?:\.\d{3}){2,}")
_FRACTION = re.compile(r"(?:(\d+) (?:and )?)?(\d+)/(0*[1-9]\d*)")
_LONGEST_NUMBER = 200
# Enough digits for any known answer, and few enough to hide the noise of sums such as 0.1 + 0.2.
_ROUNDING = Context(prec=13)

# What makes the number beside it a part: arithmetic, a function, a comparison, a range, a choice or a denial.
_SIGNS = r"\u00b1\u00d7\u00f7\u00b7\u03c0\u221a-\u221c\u2260\u2264\u2265^"
_COMMAND = r"\\(?!approx|sim|to\b|implies|rightarrow|therefore|end)[a-z]+"
_LINK = r"(?:[-+*/x~]|\.\.|to|or|through|plus|minus|times|over|divided by|mod)"
_FRACTION_WORD = r"(?:half|halves|(?:third|quarter|fourth|fifth|sixth|eighth|tenth|hundredth|thousandth)s?)"
_BINDS_NEXT = re.compile(
    rf"""(?:
        [{_SIGNS}/] | (?<![-=a-z])> | [a-z]> (?<!answer>) | < | [<>!]= | {_COMMAND} | \}}\{{
      | \b(?:sqrt|log|ln|sin|cos|tan|exp)
      | (?:\d(?-x:(?: ?{SCALE})?(?: ?{UNIT})?) | [)}}] | \b[a-z])\ ?{_LINK} | \w\ ?\+ | \b1\ in | \d\ out\ of
      | \d(?-x:(?: ?{SCALE}| ?{UNIT})(?: and)?)\ (?=[\d]|$)(?#a second measure follows)
      | \bbetween\ \S+(?:\ \S+)?\ and | \bpower\ of | \b(?:root|{_FRACTION_WORD})\ of
      | \b(?:than|(?:at\ )least|at\ most|over|under|above|below|exceeds|twice|not|or\ equal\ to) | n't
    )[ ({{\[]*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_BINDS_LAST = re.compile(
    rf"""[a-z] | \+ | [)}}]?\ ?(?:[{_SIGNS}] | [<>]=?\ ?[\w.-]\b | {_COMMAND} | /\ ?[\d(\\])
      | \ ?{_LINK}\ ?[-$\u20ac\u00a3\u00a5(]*\d | (?:\ [a-z]+)?\ \+\  | \ [a-z]+\ [-\u00d7]\ \S*\d.*= | \ \d
      | \ (?:squared|cubed|factorial|pi|sqrt|root|below\ zero|to\ the\ power|(?:and\ \w+\ )?{_FRACTION_WORD}
          | (?:or|and)\ (?:more|less|fewer|above|below|over|under|up|higher|lower|greater))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTEXT = 60

_BOXED = re.compile(r"(?:\\b|\x08)oxed\s?\{")
_ANSWER_MARK = re.compile(r"\banswer\"?(?: is\b(?! correct| right):?| ?[:=]|$)\s*|<answer>\s*", re.I | re.M)
_SENTENCE_END = re.compile(r"(?<!\brs)(?<!\bsq)(?<!approx)[.!?] |\n|</", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=[^\W_]|[%.]) \([^()\n]*\)(?! ?[-+*/=^\u00d7])|(?<=[^\W_]|[%.]) ?\[\d+\]")
_UNSURE_EXPECTED = re.compile(r"\W?\(.*\d.*\)|.*\d ?[-!]|.*[A-Z][a-z]+ \d+\.\d*[1-9]0+")


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    unit: str = ""

    def agrees_with(self, expected: "Quantity", question: str = "", answer: str = "") -> bool:
        """Say whether this is the expected quantity. It may leave out a currency, or a unit that is named elsewhere."""
        if self.unit and expected.unit:
            # `$18 a day` is $18, though `5 km/h` is not 5 km.
            unit = self.unit.partition("/")[0] if expected.unit in CURRENCIES else self.unit
            return (self.value, unit) == (expected.value, expected.unit)
        if "%" in (self.unit, expected.unit):
            percentage, bare = (self, expected) if self.unit else (expected, self)
            if percentage.value / 100 == bare.value:
                return True
            # A bare number below 1 is a share, so 0.5% is not 0.5.
            if 0 < abs(bare.value) < 1:
                return self.value == expected.value and names_unit(question, "%")
        if self.value != expected.value:
            return False
        return not expected.unit or expected.unit in CURRENCIES or names_unit(f"{question}\n{answer}", expected.unit)


@dataclass(frozen=True)
class Mention:
    """A number in a text, with its sign, scale and unit."""

    start: int
    end: int
    digits: str
    quantity: Quantity | None
    """None for digits that are no one number, such as a date, and for a part of something larger."""


def mentions(text: str) -> list[Mention]:
    """Return the numbers in undecorated text."""
    found = [(match, _quantity(match)) for match in _QUANTITY.finditer(text)]
    # These are no parts: "1/2 or 50%", "order 7 - $68", and the end of "from 60 to 72".
    standing, joined = set(), set()
    for (first, one), (second, other) in pairwise(found):
        link = text[first.end() : second.start()]
        if (
            one
            and other
            and ((link == " or " and one.agrees_with(other)) or (link == " - " and one.unit != other.unit))
        ):
            standing |= {first.end(), second.start()}
        elif link == " to " and text.endswith("from ", 0, first.start()):
            standing.add(second.start())
        elif link == " and " and is_bound_before(text, second.start()):
            joined.add(first.end())
    result = []
    for match, quantity in found:
        start, end = match.span()
        is_part = (start not in standing and is_bound_before(text, start)) or (
            end not in standing and is_bound_after(text, end)
        )
        result.append(Mention(start, end, match["digits"], None if is_part or end in joined else quantity))
    return result


def is_bound_before(text: str, start: int) -> bool:
    return bool(_BINDS_NEXT.search(text, max(start - _CONTEXT, 0), start))


def is_bound_after(text: str, end: int) -> bool:
    return bool(_BINDS_LAST.match(text, end, end + _CONTEXT))


def _quantity(match: re.Match[str]) -> Quantity | None:
    digits, exponent = match["digits"], match["exponent"] or "0"
    if len(digits) > _LONGEST_NUMBER or len(exponent.lstrip("+-")) > 3:
        return None
    with localcontext(prec=2 * _LONGEST_NUMBER):
        value = _magnitude(digits.removeprefix("-"))
        if value is None:
            return None
        value = value.scaleb(int(exponent))
        scales = (match["scales"] or "").casefold()
        for word in re.findall(SCALE, scales):
            value *= SCALES[word.removesuffix("s")]
        value *= _LETTER_SCALES.get(scales.strip(), 1)
        if digits.startswith("-") or match["minus"]:
            value = -value
    if value != value.to_integral_value():
        value = _ROUNDING.normalize(value)
    if value == value.to_integral_value():
        value = Decimal(int(value))
    return Quantity(value, unit_name(match["currency"] or match["unit"] or ""))


def _magnitude(digits: str) -> Decimal | None:
    if fraction := _FRACTION.fullmatch(digits):
        return Decimal(fraction[1] or 0) + Decimal(fraction[2]) / Decimal(fraction[3])
    if " " in digits:
        return _magnitude(digits.replace(" ", "")) if re.fullmatch(r"[\d ]+(?:[.,]\d+)?", digits) else None
    if _POINT_FORM.fullmatch(digits):
        return Decimal(digits.replace(",", ""))
    if _COMMA_FORM.fullmatch(digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    return None


def final_quantity(answer: str) -> Quantity | None:
    """Return what an answer gives: its last `\\boxed`, else the first number after "answer is", else its last one."""
    *before, boxed = _BOXED.split(answer)
    if before:
        return _only_quantity(undecorated(_up_to_closing_brace(boxed)).rpartition("=")[2])
    pieces = _ANSWER_MARK.split(undecorated(unlisted(answer)))
    for marked in reversed(pieces[1:]):
        sentence = _SENTENCE_END.split(marked, maxsplit=1)[0]
        if found := mentions(sentence):
            return _result_of(sentence, found)
    found = mentions(_ASIDE.sub("", pieces[-1])) or mentions(pieces[-1])
    return found[-1].quantity if found else None


def listed_quantities(answer: str) -> list[Quantity | None]:
    """Return each line's quantity, if the last "answer:" opens a list. Nothing says which of them is the answer."""
    *before, after = _ANSWER_MARK.split(answer.replace("**", ""))
    if not before or _BOXED.search(answer) or not LIST_MARK.match(after) or len(LIST_MARK.findall(after)) < 2:
        return []
    lines = LIST_MARK.sub("", after).splitlines()
    return [final_quantity(line) for line in lines if mentions(undecorated(line))]


def _up_to_closing_brace(text: str) -> str:
    depth = 1
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[: brace.start()]
    return text


def _result_of(sentence: str, found: list[Mention]) -> Quantity | None:
    """Return the first quantity. If that opens a calculation, as in `3 + 4 = 7`, return its result."""
    if found[0].quantity:
        return found[0].quantity
    clause = re.split(r"[,;] | (?:or|since|because) ", sentence[found[0].start :], maxsplit=1)[0]
    for step in re.split("(?<![<>!])[=\u2248]", clause)[1:]:
        if (numbers := mentions(step)) and numbers[0].quantity:
            return numbers[0].quantity
    return None


def _only_quantity(text: str) -> Quantity | None:
    found = mentions(text)
    if len(found) != 1 or _UNSURE_EXPECTED.fullmatch(text.strip()[:_LONGEST_NUMBER]):
        return None
    return found[0].quantity


def expected_quantity(expected: str) -> Quantity | None:
    """Return the one quantity that is expected. In `12 apples`, any word after the number is its unit."""
    text = undecorated(expected)
    quantity = _only_quantity(text)
    if quantity and not quantity.unit and (counted := text[mentions(text)[0].end :].strip(" .")).isalpha():
        return Quantity(quantity.value, counted.casefold())
    return quantity


def lone_mention(text: str) -> Mention | None:
    """Return the number that a text consists of. `007` is a name, and no number."""
    text = undecorated(text).strip("\"' ").removesuffix(".")
    found = mentions(text)
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(text)) or re.match(r"0\d", text):
        return None
    return found[0] if found[0].quantity else None
