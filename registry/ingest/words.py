"""The words that give a header or a row its meaning, in the languages that exports commonly use."""

import re
import unicodedata


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))


def tokens(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)))


def word(label: str) -> str:
    """A header's letters and digits alone, for looking it up here."""
    return "".join(tokens(label))


DATE = _words(
    "date dates datum data fecha dato daty tarih period periode periodo perioden timeperiod refdate ds dt "
    "observationdate obsdate datetime timestamp tradedate tradingday caldt zeit zeitraum tid yyyymm yyyymmdd "
    "дата 日付 日期 年月 年月日 날짜 일자"
)
YEAR = _words("year yr yyyy jahr annee an ano anno jaar ar rok vuosi год 年")
MONTH = _words("month mon mo mm monat mois mes mese maand manad period periode 月")
QUARTER = _words("quarter qtr quartal trimestre kwartaal kvartal")
WEEK = _words("week wk isoweek woche kw semaine semana")
DAY = _words("day dd dy tag jour dia giorno dag 日")
TIME = DATE | YEAR | MONTH | QUARTER | WEEK | DAY | _words("time unix epoch")
# Dates that tell of a row without being its period.
OTHER_DATE = re.compile(
    r"updat|miseajour|aktuali|releas|vintage|realtime|publi|revis|download|export|creat|expir|matur|settle"
    r"|^ex(?!change)|^pay|high|low"
)

TICKER = _words("ticker tickers symbol symbols")
SERIES = TICKER | _words(
    "series seriesid uniqueid asset instrument geo refarea country countrycode location entity region"
)
CODE = _words("cdid seriesid serieskey seriescode code id mnemonic")
NAMING = _words("code codigo codice identifier name nom nombre nome title titre titel titulo libelle")
ROW_NUMBER = _words("index no nr row sno unnamed0") | {""}
PRICE = _words("open high low close adjclose volume")
SUMMARY = _words(
    "total totals subtotal sum summe gesamt totale totaal somme average avg mean median mittelwert "
    "durchschnitt moyenne media promedio min max minimum maximum high low highest lowest count rows records "
    "std stdev change ytd annual multiplier decimals scale"
)

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janner feber mrz april mai juni juli august september oktober november desember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mrt april maj juni juli augusti september oktober november december",
    "styczen luty marzec kwiecien maj czerwiec lipiec sierpien wrzesien pazdziernik listopad grudzien",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "январь февраль март апрель маи июнь июль август сентябрь октябрь ноябрь декабрь",
)
MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
