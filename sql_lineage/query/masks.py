"""What a function does to the values that it is given: keeps, aggregates or conceals them.

A mask is claimed only where the SQL proves it. A function that is not listed keeps its input
readable, whatever it is called.
"""

import re
from functools import cache

from sqlglot import exp

from sql_lineage.query.values import How

#: More than this many of a card number's last digits are not a mask.
_LAST_DIGITS = 4
#: What stands before them in a number of sixteen digits.
_LEADING_DIGITS = 12

_NAMES = {
    How.CAST: "cast trycast try_cast convert safe_cast jsoncast casttostrtype tostring",
    How.AGGREGATE: """
        string_agg listagg jsonb_agg json_agg json_group_array json_group_object json_arrayagg
        jsonb_object_agg xmlagg every list collect collect_list collect_set map_agg multimap_agg
        histogram total product arbitrary geomean fsum mad grouparray groupuniqarray anylast
        percentile percentile_approx wm_concat stdev stdevp var varp ratio_to_report
    """,
    How.TESTED: "length is char_length octet_length datalength bytelength bitlength len",
    How.COUNT: """
        count countif approxdistinct regrcount count_big count_star uniq uniqexact uniqcombined
        uniqhll12 uniqif uniqexactif
    """,
    How.HASH: """
        md5 md5digest md5numberlower64 md5numberupper64 md5_number md5_binary md4 sha sha1digest
        sha2 sha2digest sha1 sha224 sha256 sha384 sha512 sha3 sha512_256 func_sha1 standardhash
        hash hashagg hashbytes hashtext hashtextextended digest ora_hash checksum binary_checksum
        farmfingerprint farmfingerprint64 farmhash64 cityhash64 siphash64 siphash128 xxhash32
        xxhash64 murmur3 murmur3_32_hash murmurhash2_64 murmurhash3_32 murmurhash3_64
        murmurhash3_128 halfmd5 blake3 keccak256 fnv_hash crc32 mask_hash crypt
    """,
    How.KEYED_HASH: "hmac hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512 siphash64keyed",
    How.ENCRYPTION: """
        encrypt encryptraw encrypt_iv aes_encrypt aes_encrypt_mysql des_encrypt pgp_sym_encrypt
        pgp_sym_encrypt_bytea pgp_pub_encrypt pgp_pub_encrypt_bytea encryptbykey encryptbycert
        encryptbyasymkey encryptbypassphrase deterministic_encrypt
    """,
    How.REDACTION: "mask redact",
}
_BY_NAME = {name: how for how, names in _NAMES.items() for name in names.split()}

#: Patterns that match every digit, or every digit but the last few.
_EVERY_DIGIT = re.compile(
    r"(?:\.|\\+[dwS]|\[\[:(?:digit|alnum):\]\]|\[(?:[aA]-[zZ])*0-9(?:[aA]-[zZ])*\])[+*]?"
    r"(?P<spared>\(\?=(?:\.|\\+d)\{[1-4],?\}\))?"
)
_DIGIT = r"(?:\.|\\+d|\[0-9\])"
_THE_LEADING = re.compile(rf"\^?{_DIGIT}\{{1[2-9]\}}")
_THE_LAST = re.compile(rf"\(?{_DIGIT}\{{[1-4]\}}\)?\$")
_ALL_BUT_THE_LAST = re.compile(rf"\^?{_DIGIT}[*+]\({_DIGIT}\{{[1-4]\}}\)\$?")
_ONLY_THE_GROUP = re.compile(r"[^\\$]*(?:\\+|\$)1")
_DIGITS = frozenset("0123456789")
_REFERS_TO_MATCH = re.compile(r"[\\$]")

#: The step of these depends on their arguments.
BY_ARGUMENTS = frozenset(
    {
        exp.Anonymous,
        exp.AnonymousAggFunc,
        exp.CombinedAggFunc,
        exp.Overlay,
        exp.Right,
        exp.Substring,
        exp.RegexpReplace,
        exp.Translate,
    }
)
#: They are used with OVER, and hand on one row's value.
_PICKERS = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)


@cache
def step_of_type(kind: type) -> How:
    if kind in (exp.Paren, exp.Alias):
        return How.COPY
    aggregates = issubclass(kind, exp.AggFunc) and kind not in _PICKERS
    return _BY_NAME.get(kind.__name__.lower(), How.AGGREGATE if aggregates else How.EXPRESSION)


def step_of_call(node: exp.Expr) -> How:
    if isinstance(node, exp.Right):
        return _last(_integer(node.expression))
    if isinstance(node, exp.Substring):
        return _substring(node)
    if isinstance(node, exp.Overlay):
        covered = _integer(node.args.get("for_")) or len(_string(node.expression) or "")
        hides = _integer(node.args.get("from_")) == 1 and covered >= _LEADING_DIGITS
        return How.LAST_DIGITS if hides and _string(node.expression) else How.EXPRESSION
    if isinstance(node, exp.RegexpReplace):
        return _regexp_replace(node)
    if isinstance(node, exp.Translate):
        old, new = _string(node.args.get("from_")), _string(node.args.get("to"))
        hides = old is not None and new is not None and set(old) >= _DIGITS and len(set(new)) == 1
        return How.REDACTION if hides else How.EXPRESSION
    name = node.name.lower()
    if name == "mask_show_last_n":
        return _last(_integer(node.expressions[1]) if len(node.expressions) > 1 else _LAST_DIGITS)
    if name == "mask" and any(isinstance(given, exp.Null) for given in node.expressions):
        # NULL in the place of a mask character leaves those characters as they are.
        return How.EXPRESSION
    kind: type = type(node)
    return _BY_NAME.get(name) or step_of_type(kind)


def _last(count: int | None) -> How:
    return How.LAST_DIGITS if count is not None and 0 < count <= _LAST_DIGITS else How.EXPRESSION


def _substring(node: exp.Substring) -> How:
    start, length = _bare(node.args.get("start")), node.args.get("length")
    if isinstance(start, exp.Neg):
        return _last(_integer(start.this))
    if isinstance(start, exp.Sub) and isinstance(measure := _bare(start.this), exp.Length):
        back = _integer(start.expression)
        if back is not None and _bare(measure.this) == _bare(node.this):
            return _last(back + 1)
    if _integer(start) == _LEADING_DIGITS + 1:
        return _last(_LAST_DIGITS if length is None else _integer(length))
    return How.LAST_DIGITS if _THE_LAST.fullmatch(_string(start) or "") else How.EXPRESSION


def _regexp_replace(node: exp.RegexpReplace) -> How:
    pattern, replacement = _string(node.expression) or "", _string(node.args.get("replacement"))
    # Written with a cast, PostgreSQL's flags are taken for a position.
    position = node.args.get("position")
    flags = _string(node.args.get("modifiers")) or ("" if _integer(position) else _string(position))
    from_the_start = (
        position is None or _integer(position) == 1 or bool(flags and _string(position) == flags)
    )
    if replacement is None or not from_the_start or _integer(node.args.get("occurrence")):
        return How.EXPRESSION
    if _ALL_BUT_THE_LAST.fullmatch(pattern) and _ONLY_THE_GROUP.fullmatch(replacement):
        return How.LAST_DIGITS
    if _REFERS_TO_MATCH.search(replacement):
        return How.EXPRESSION
    if _THE_LEADING.fullmatch(pattern):
        return How.LAST_DIGITS
    match = _EVERY_DIGIT.fullmatch(pattern)
    only_first = node.args.get("single_replace") and "g" not in (flags or "")
    if match is None or (only_first and pattern not in (".*", ".+")):
        return How.EXPRESSION
    return How.LAST_DIGITS if match["spared"] else How.REDACTION


def _bare(node: exp.Expr | None) -> exp.Expr | None:
    # PostgreSQL's catalog writes casts and brackets that the author did not.
    while isinstance(node, exp.Cast | exp.Paren):
        node = node.this
    return node


def _integer(node: exp.Expr | None) -> int | None:
    node = _bare(node)
    return int(node.name) if isinstance(node, exp.Literal) and node.name.isdecimal() else None


def _string(node: exp.Expr | None) -> str | None:
    node = _bare(node)
    return node.name if isinstance(node, exp.Literal | exp.RawString | exp.National) else None
