"""The encoding of a config or a data file."""

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE = 4096


def is_ascii(content: bytes) -> bool:
    """Whether it is ASCII text. UTF-16 may have only ASCII bytes too, but its NULs give it away."""
    return content.isascii() and b"\0" not in content[:_SAMPLE]


def encoding_of(content: bytes) -> str:
    if is_ascii(content):  # chardet would load its models of languages even for this.
        return "utf-8"
    import chardet

    return chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"] or "utf-8"
