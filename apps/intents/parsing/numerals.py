"""Small numbers in digits, Chinese or English: patterns that find them, and their values."""

_DIGITS = {character: value for value, character in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ENGLISH = {word: value for series in (_CARDINALS, _ORDINALS) for value, word in enumerate(series.split(), start=1)}
_ENGLISH |= {"thirty": 30, "thirtieth": 30, "a": 1, "an": 1}

CHINESE = "(?:[一二三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
NUMBER = f"(?:[0-9]{{1,2}}(?![0-9])|{CHINESE})"
CARDINAL = f"(?:(?:twenty|thirty)[- ])?(?:{_CARDINALS.replace(' ', '|')}|thirty)"
ORDINAL = f"(?:[0-9]{{1,2}}(?:st|nd|rd|th)|(?:(?:twenty|thirty)[- ])?(?:{_ORDINALS.replace(' ', '|')}|thirtieth))"

# Keeps a pattern from starting inside a longer number, a clock time or a code such as G15.
NUMBER_START = "(?<![0-9a-z零一二两三四五六七八九十百千第])(?<![0-9][.:])"

# What shows the number before it to be a quantity or a time of day, and so no date.
UNIT = (
    "(?:[:.][0-9]| ?(?:[%万千百亿元块折倍点时分秒人位名个张间次年月岁米星]|小时|公里|美[元金]|欧元|港[币元]|版本"
    "|天(?![津气水门])|晚(?![上间])|以[上下内]"
    "|(?:[kwm]|km|kg|[ap]\\.?m|o'clock|hours?|hrs?|min(?:ute)?s?|days?|nights?|weeks?|people|persons?|stars?"
    "|yuan|rmb|cny|usd|dollars?|euros?|thousand|million|percent)(?![a-z])))"
)


def to_int(numeral: str) -> int:
    """The value of anything that the patterns above match, or of a year spelt digit by digit (二〇二七)."""
    if numeral[0].isdigit():
        return int(numeral.rstrip("stndrh"))
    if numeral == "a couple of":
        return 2
    if numeral.isascii():
        return sum(_ENGLISH[word] for word in numeral.replace("-", " ").split())
    tens, ten, units = numeral.partition("十")
    if ten:
        return _DIGITS.get(tens, 1) * 10 + _DIGITS.get(units, 0)
    return int("".join(str(_DIGITS[character]) for character in numeral))
