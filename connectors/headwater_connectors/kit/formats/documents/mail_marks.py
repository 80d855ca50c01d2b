"""How an email and a mailbox start."""

_HEADERS = rb"(?:[A-Za-z][\w.-]*+:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?"
MESSAGE = (
    rb"(\xef\xbb\xbf|\d+ *\n)?\s*+((?=%bF(rom|ROM):)%b(?i:to|subject|date|received):"
    rb"|%b(?i:mime-version:|content-type: *multipart/|content-transfer-encoding:))"
) % ((_HEADERS,) * 3)
MAILBOX = rb"From [^\n]*\n>?[A-Za-z][\w-]*:"
