"""The ways in which people write that a value is missing. Patterns match a whole, stripped cell."""

# These mean "missing" among words as well as among numbers.
_ANYWHERE = r"|n/a|n\.a\.?|#n/?[av]|<na>|\(?null\)?|\?+|\\n|#[a-z/0]+[!?]|#+|\.\.+|…|(?-i:NaN|nan|NaT)"
# Among words these may be meant: "None" is an answer, "ND" a state and "-" a strand.
_AMONG_VALUES = (
    r"(?-i:N[./]? ?[ADR]|n[./]? ?[adr])\.?|-?nan|none|nil|missing|unknown|undefined|no data"
    r"|not available|not applicable"
    r"|k\. ?a\.|s/d|bdl|< ?lo[dq]|[$€£]? ?[-–—]+ ?€?|[.*_/]|\*+|:(?: [a-z]+)?|\([xdsz]\)|\[[xczu]\]"
)

GAP_AMONG_WORDS = rf"(?i)^(?:{_ANYWHERE})$"
GAP = rf"(?i)^(?:{_ANYWHERE}|{_AMONG_VALUES})$"
