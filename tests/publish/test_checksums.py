import time

import xxhash

from fitsheet.publish.checksums import Checksum, checksum, written_through


def test_a_file_s_checksum_is_the_same_whether_taken_meanwhile_or_afterwards(tmp_path):
    path, meanwhile, early = tmp_path / "rows", Checksum(), b"early" * 100_000
    with written_through(path, meanwhile) as file:
        file.write(early)
        deadline = time.monotonic() + 20
        while meanwhile.size < len(early) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert meanwhile.size == len(early)
        file.write(b"late")
    assert path.read_bytes() == early + b"late"
    assert str(meanwhile) == checksum(path) == f"xxh3:{xxhash.xxh3_64_hexdigest(early + b'late')}"
