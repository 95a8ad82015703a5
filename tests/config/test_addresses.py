import pytest

from fitsheet.config.addresses import escaped, parse_address


@pytest.mark.parametrize(
    ("text", "password", "host", "path"),
    [
        ("postgresql://ann:pa#ss word@db:1/shop", "pa#ss word", "db:1", "/shop"),
        ("postgresql://ann:pa?s=s@db/shop", "pa?s=s", "db", "/shop"),
        ("postgresql://ann@corp:secret@one:1,two:2/shop?user=a@b", "secret", "one:1,two:2", "/shop"),
        ("https://[::1]:80/a@b.csv", "", "[::1]:80", "/a@b.csv"),
        ("https://localhost:80/a@b/c.csv", "", "localhost:80", "/a@b/c.csv"),
        ("https://ann:secret@site/a.csv?email=a@b.com", "secret", "site", "/a.csv"),
        ("https://ann:secret@site/sales@2024.csv", "secret", "site", "/sales@2024.csv"),
    ],
)
def test_the_login_ends_where_it_was_meant_to(text, password, host, path):
    address = parse_address(text)
    assert (address.password, address.host, address.path, address.has_unclear_login) == (password, host, path, False)


@pytest.mark.parametrize("text", ["https://ann:a@b/c@site/d.csv", "https://ann:12/c@site/d.csv"])
def test_a_login_that_may_end_in_two_places_is_unclear(text):
    assert parse_address(text).has_unclear_login


def test_escaping_twice_changes_nothing():
    assert escaped("a@b 5%") == escaped("a%40b%205%25") == "a%40b%205%25"
