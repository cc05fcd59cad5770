"""The filters that are used unless others are named."""

DEFAULT_BIORT = "near_sym_a"
DEFAULT_QSHIFT = "qshift_a"
