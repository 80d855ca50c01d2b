"""What documents of every kind hold that is not read."""

from headwater_connectors.kit.formats.pieces import LeftOut

PICTURES = LeftOut("the images or recordings in it were not read")
MACROS = LeftOut("its macros were not read")
OBJECTS = LeftOut("an object that is embedded in it was not read")
ENCRYPTED = "it is encrypted"
