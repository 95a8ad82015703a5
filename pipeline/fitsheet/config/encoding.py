"""The encoding of a config or a data file."""

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def encoding_of(content: bytes) -> str:
    import chardet

    return chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"] or "utf-8"
