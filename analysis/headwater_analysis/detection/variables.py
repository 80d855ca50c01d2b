"""The values that users give to the variables in their SQL, which may be secrets."""

import re
from collections.abc import Callable, Iterable

from headwater_analysis.detection.blanking import blanked_code, edited
from headwater_analysis.detection.catalogue import BLANK, find_secrets
from headwater_analysis.detection.catalogue.columns import is_personal_value
from headwater_graph.common.errors import InvalidInput
from headwater_graph.common.secret_names import is_secret_name

#: `token_table` holds a name, and no token.
_HOLDS_A_NAME = re.compile(
    r"(?i)(?:table|tbl|view|schema|dataset|database|db|col(?:umn)?|field)s?$"
)


def blanked_value(name: str, value: str, blank: Callable[[str], str] = blanked_code) -> str:
    """Blank a variable's value: whole if its name gives it away, and else by its form."""
    if (is_secret_name(name) or is_personal_value(name, value)) and not _HOLDS_A_NAME.search(name):
        return BLANK
    return blank(edited(value, ((each.start, each.end, BLANK) for each in find_secrets(value))))


def blanked_variables(
    settings: Iterable[str], blank: Callable[[str], str] = blanked_code
) -> dict[str, str]:
    """Read `name=value` settings, and blank their values. Of two for one name, the last counts."""
    variables = {}
    for setting in settings:
        name, sign, value = setting.partition("=")
        if not sign or not name.strip():
            raise InvalidInput("A variable is given as name=value, such as schema=sales.")
        variables[blank(name.strip())] = blanked_value(name.strip(), value.strip(), blank)
    return variables
