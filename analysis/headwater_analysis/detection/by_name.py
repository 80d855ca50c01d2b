"""Labels that only a name can suggest. Values can contradict them, but not prove them."""

import re
from dataclasses import dataclass

from headwater_analysis.detection.names import Name

#: The share of a column's values that must look right.
LEAST_FITTING = 0.6

_PEOPLE = (
    r"(customer|cust|cstmr|client|clnt|mbr|pat|empl"
    r"|employee|emp|staff|person|people|patient|member|contact|student|actor"
    r"|author|owner|manager|guest|passenger|applicant|candidate|recipient|sender|buyer|driver"
    r"|(card|account|policy) ?holder|holder|beneficiary|payee|payer|subscriber|donor|teacher|doctor"
    r"|physician|spouse|mother|father|guardian|kin|lead|tenant|borrower|billing|shipping)s?"
)
_TABLE_OF_PEOPLE = re.compile(
    r"\b(customer|client|employee|staff|person|people|patient|member|contact|student|actor|author"
    r"|guest|passenger|applicant|candidate|subscriber|donor|teacher|doctor|user)s?"
    r"( (list|export|raw|dim|data|info|backup|copy|archive))?$"
)
_THINGS = re.compile(
    r"\b(file|table|column|class|repo|host|domain|product|company|business|org\w*|team|group|path"
    r"|package|app|bank|store|country|city|method|plan|segment|type|category)\b"
)
_MACHINES = re.compile(
    r"\b(e ?mail|mail|ip|ipv|mac|web|url|wallet|contract|memory|server|host|remote|network|bind"
    r"|listen|proxy|base|eth|btc|token|hardware|node|peer|cell|virtual|return|from|reply)\b"
)
_NOT_TEXT = r"(?!(true|false|yes|no|null|none|redacted|masked|x{3,})$)"
_PERSON = re.compile(
    rf"(?i){_NOT_TEXT}(?!.*\b(inc|llc|ltd|gmbh|corp|plc)\b)(?![a-f]{{16}})"
    r"[^\W\d_][^\d_@/\\*:=<>{}]{0,70}"
)
_STREET = re.compile(
    rf"(?is){_NOT_TEXT}(?=.*[^\W\d_])(?!.*(://|\*\*\*|\w@\w))(?![0-9a-fx:.-]{{12,}}$)"
    r"(?![\w.-]+:\d+$)(?![a-z0-9]{24,}$).{3,400}"
)
_DATE = re.compile(
    r"(?i)\d{1,4}[./ -]\d{1,2}[./ -]\d{1,4}([ T].*)?|(19|20)\d\d([01]\d[0-3]\d)?|\d{5,8}|-?\d{9,13}"
    r"|(\d{1,2}\w{0,2}[ .-]*)?[^\W\d_]{3,10}[ .,-]*(\d{1,2}\w{0,2}[ ,-]+)?\d{2,4}"
)


@dataclass(frozen=True, slots=True)
class NameRule:
    label: str
    name: re.Pattern[str]
    #: What most values must look like.
    value: re.Pattern[str]
    #: Words that make it the name of something else.
    unless: re.Pattern[str] | None = None
    #: The table must be of this kind.
    table: re.Pattern[str] | None = None
    #: Types that cannot hold it.
    never_in: re.Pattern[str] = re.compile(r"(?i)bool|bit\b|date|time|uuid|inet|macaddr")

    def suggested_by(self, name: Name, data_type: str | None) -> bool:
        return (
            name.suggests(self.name)
            and not (self.unless and name.has(self.unless))
            and not (self.table and not self.table.search(name.table_words))
            and not self.never_in.match(data_type or "")
        )


_NOT_WORDS = re.compile(r"(?i)bool|bit\b|date|time|uuid|inet|macaddr|\w*int(eger|\d|\b)|numeric")

NAME_RULES = (
    NameRule(
        "PERSON_NAME",
        re.compile(
            r"\b((first|frst|fst|last|lst|middle|mid|given|family|maiden"
            r"|full|sur|fore|legal|real) ?(name|nme?)"
            rf"|[fl] ?(name|nm)|{_PEOPLE} ?(name|nme?)|card ?holder"
            r"|name on card|name (first|last)|vorname"
            r"|nachname|prenom|nom de famille|apellidos?|cognome|sobrenome|achternaam|voornaam)s?$"
        ),
        _PERSON,
        unless=_THINGS,
        never_in=_NOT_WORDS,
    ),
    NameRule(
        "PERSON_NAME",
        re.compile(r"^(\w |display )?name$"),
        _PERSON,
        table=_TABLE_OF_PEOPLE,
        never_in=_NOT_WORDS,
    ),
    NameRule(
        "ADDRESS",
        re.compile(
            r"\b((street|home|billing|shipping)?(addr(ess)?|adr)( ?(line|ln|street|text|full))?"
            r"( (one|two))?|street( (name|line))?|strasse|anschrift|adresse|direccion|endereco"
            r"|indirizzo)$"
        ),
        _STREET,
        unless=_MACHINES,
        never_in=_NOT_WORDS,
    ),
    NameRule(
        "BIRTH_DATE",
        re.compile(
            r"\b(birth ?(date|day|dt)|(date|dt) ?(of ?)?birth|(brth|bth) ?(date|dt)"
            r"|dob|d o b|bday|born( (on|at|date))?"
            r"|geburtsdatum|date (de )?naissance|fecha (de )?nacimiento|geboortedatum)$"
        ),
        _DATE,
        never_in=re.compile(r"(?i)bool|bit\b|uuid"),
    ),
    NameRule(
        "GOVERNMENT_ID",
        re.compile(
            r"\b(passport|drivers? (s )?licen[cs]e|driving licen[cs]e|national (id|insurance)"
            r"|nino|aadhaar)( ?(no|nr|num|number))?$"
        ),
        re.compile(r"(?i)(?=.*\d{3})[a-z0-9 ./-]{6,24}"),
    ),
    NameRule(
        "CARD_SECURITY_CODE",
        re.compile(r"\b(cvv|cvc|card (security|verification) (code|value))( code)?$"),
        re.compile(r"\d{2,4}"),
    ),
)
