"""The substitution of templates and variables, before a script is split and parsed."""
