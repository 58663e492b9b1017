"""The words that the reader knows: months, weekdays and the names of columns."""

# ruff: noqa: RUF001

import re
import unicodedata
from functools import lru_cache

_MONTH_NAMES = """
january february march april may june july august september october november december
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janvier février mars avril mai juin juillet août septembre octobre novembre décembre
januar februar märz april mai juni juli august september oktober november dezember
jänner feber mrz april mai juni juli august setiembre oktober november desember
janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
januari februari maart april mei juni juli augustus september oktober november december
januari februari mrt april maj juni juli augusti september oktober november december
januari februari maret april mei juni juli agustus september oktober november desember
januar februar marts april maj juni juli august september oktober november december
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
"""
_WEEKDAY_NAMES = """
monday tuesday wednesday thursday friday saturday sunday
lunes martes miércoles jueves viernes sábado domingo lundi mardi mercredi jeudi vendredi samedi
dimanche montag dienstag mittwoch donnerstag freitag samstag sonntag lunedì martedì mercoledì
giovedì venerdì sabato domenica segunda terça quarta quinta sexta maandag dinsdag woensdag
donderdag vrijdag zaterdag zondag
"""
# The kinds of close come first, the most trusted at the top.
_ROLE_WORDS = {
    "settle": "settle settlement settled sett",
    "close": """close closing cierre clôture schluss schlusskurs fechamento chiusura slot slotkoers
        zamknięcie kapanış закрытие 收盘 收盘价 收盤 收盤價 終値 종가""",
    "last": "last latest último ultimo dernier zuletzt letzter laatste ostatnio trdprc",
    "price": """price value y precio preço prix preis prezzo prijs kurs cours valor цена
        价格 価格 가격""",
    "open": """open opening apertura abertura ouverture ouv eröffnung eröffn erster otwarcie
        açılış открытие откр 开盘 开盘价 開盤 開盤價 始値 시가""",
    "high": """high max maximum máximo máxima massimo haut hoch hoog najwyższy yüksek макс
        最高 最高价 最高價 高値 고가""",
    "low": """low min minimum mínimo mínima bas tief laag najniższy düşük мин
        最低 最低价 最低價 安値 저가""",
    "volume": "volume vol tickvol acvol volumen wolumen hacim объём 成交量 交易量 出来高 거래량",
    "other": """change chg chng pct percent return returns var variation variación interest int oi
        openint spread count prev previous prior turnover trades driver""",
    "date": """date dates ds datetime timestamp day period week month year time fecha datum data dia
        tarih дата 日期 日付 날짜 일자 기간""",
}
SERIES_ID = ["unique", "id"]
"""The words of the heading that always names a series, and never a date or a number."""
CLOSES = ("settle", "close", "last", "price")
_PRECEDENCE = ("other", "volume", "open", "high", "low", *CLOSES, "date")
_FILLERS = frozenset({"px", "obs", "daily", "adj", "adjusted", "plus", "de", "uns", "total"})


def fold(text: str) -> str:
    """Drop case and accents, so that spellings compare equal."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u0131", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip()


_MONTHS = [(name, at % 12 + 1) for at, name in enumerate(fold(_MONTH_NAMES).split())]
_WEEKDAYS = fold(_WEEKDAY_NAMES).split()
_ROLES = {word: role for role, words in _ROLE_WORDS.items() for word in fold(words).split()}


def month_number(word: str) -> int:
    """Number the one month that a word names or abbreviates, or return 0."""
    start = fold(word)
    found = {number for name, number in _MONTHS if len(word) >= 3 and name.startswith(start)}
    return found.pop() if len(found) == 1 else 0


def is_weekday(word: str) -> bool:
    """Tell whether a word names or abbreviates a day of the week."""
    return len(word) >= 2 and any(day.startswith(fold(word)) for day in _WEEKDAYS)


def weekday_number(word: str) -> int | None:
    """Number the English day that a word names or abbreviates, from 0 for Monday."""
    days = (at for at, day in enumerate(_WEEKDAYS[:7]) if day.startswith(fold(word)))
    return next(days, None) if len(word) >= 3 else None


def words_of(name: str) -> list[str]:
    """Split a column's name into folded words, at punctuation and inside CamelCase."""
    return re.findall(r"[^\W_]+|%", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)))


@lru_cache(4096)
def meaning(name: str) -> tuple[str, frozenset[str]]:
    """Read a column's name as a role and a subject: ``Close_Oil`` is the close of {oil}.

    The role is empty where no word is known, and ``other`` for what is plainly no price.
    """
    # After a number, as in "Fuel oil 0.5%", a percentage is a grade and not a change.
    words = words_of(re.sub(r"(?<=\d) ?(?:%|pct\b|percent\b)", " ", name, flags=re.IGNORECASE))
    if "%" in words:
        return "other", frozenset()
    subject = frozenset(word for word in words if word not in _ROLES) - _FILLERS
    found = {_ROLES[word] for word in words if word in _ROLES}
    return next((role for role in _PRECEDENCE if role in found), ""), subject
