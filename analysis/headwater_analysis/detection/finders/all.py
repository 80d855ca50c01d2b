"""The finder of each built-in label."""

from headwater_analysis.detection.by_name import NAME_RULES
from headwater_analysis.detection.finders.base import Finder
from headwater_analysis.detection.finders.cards import Cards
from headwater_analysis.detection.finders.emails import Emails
from headwater_analysis.detection.finders.ibans import Ibans
from headwater_analysis.detection.finders.ip_addresses import IpAddresses
from headwater_analysis.detection.finders.named import Named
from headwater_analysis.detection.finders.phones import Phones
from headwater_analysis.detection.finders.secrets import Secrets
from headwater_analysis.detection.finders.ssns import Ssns

BY_VALUE = (Cards(), Ibans(), Ssns(), Emails(), Phones(), IpAddresses(), Secrets())
FINDERS: tuple[Finder, ...] = (
    *BY_VALUE,
    *(
        Named(label, [rule for rule in NAME_RULES if rule.label == label])
        for label in dict.fromkeys(rule.label for rule in NAME_RULES)
    ),
)
