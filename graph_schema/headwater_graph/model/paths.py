"""Paths inside JSON and XML values, such as `card.number`. Positions in lists are left out."""

#: Stands in a path for a key that may be data, such as an id or an email address.
ANY_KEY = "*"
