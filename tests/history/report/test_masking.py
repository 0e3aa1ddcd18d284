"""Keys and passwords reach neither the page, the JSON nor the digest. All of them are made up."""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_history.report.masking import MASK, mask
from tests.history.report.sessions import FAILED, Session
from tests.support.commands import sentiment

LETTERS_AND_DIGITS = string.ascii_letters + string.digits


def made_up(length, alphabet=LETTERS_AND_DIGITS, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("DB_PASSWORD={} make seed", "value"),
        ("for example, export SMTP_PASS={} first", "$ecret"),
        ("  password: {}\n  port: 1", "swordfish"),
        ('{{"apiKey": {}, "b": 2}}', '"two words"'),
        ("my credentials: {} (for staging)", "DB_PASSWORD = swordfish"),
        ("CREATE USER ada IDENTIFIED BY {};", "'swordfish'"),
        ("<dbPassword>{}</dbPassword>", "swordfish"),
        ("USER=ada PASS={}", "swordfish"),
        ("clientSecretValue = {}", "'abc'"),
        ("OPENWEATHER_KEY={}", "pässwörd"),
        ("DB_PASSWORD ?= {}", "swordfish"),
        ("password：{}", "swordfish"),
        ("password\u00a0=\u00a0{}", "swordfish"),
        ("Password:\n{}\nThanks", "hunter2"),
        ("- name: DB_PASSWORD\n  value: {}", '"swordfish"'),
        ('{{"name":"DB_PASSWORD","value":{}}}', '"swordfish"'),
        ('<add key="ApiKey" value={} />', '"swordfish"'),
        ("os.environ.get('DB_PASSWORD', {})", "'swordfish'"),
        ("ENV DB_PASSWORD {}", "swordfish"),
        ("var password string = {}", '"swordfish"'),
        ('{{"user": "ada", "pass": {}}}', '"swordfish"'),
        ("user: ada pass: {}", "hunter2"),
        ("accessKey: {}", "swordfish"),
        ("user=ada pw={}", "swordfish"),
        ("REDIS_AUTH={}", "swordfish"),
        ("The password for the old staging database is {}", "hunter2"),
        ("the password should be {}", "hunter2"),
        ("Wrong password again, password is {} and the port is 5432", "hunter2"),
        ('{{"db":"postgres://app:{}@db/shop","mail":"ada@example.com"}}', "swordfish"),
        ("my password's {}", "hunter2"),
        ("the password is {} now", "“open sesame”"),
        ("the password is {}", '"a line that was cut…'),
        ("psql postgres://app:{}@db/shop", "p@ss/w0rd+"),
        ("psql postgres://app:{}@db/shop", "1234"),
        ("mysql -u root \\\n  -p{} shop", "swordfish"),
        ("sqlcmd -S db -U sa -P {}", "'sword fish'"),
        ("echo {} | sudo -S make install", "'sword fish'"),
        ("echo {} | docker login --password-stdin", "swordfish"),
        ("my password is {} if you need it", "hunter2"),
        ("the password for the admin is {}", '"open sesame"'),
        ("the token is {}", "d41d-8cd9-8f00-b204"),
        ("psql postgres://app:{}@db/shop", "p@ss!w0rd"),
        ("deploy --api-key {} --yes", "abc"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("docker login -u ada -p {}", "swordfish"),
        ("curl -u ada:{} localhost", "swordfish"),
        ("curl -H 'Authorization: Basic {}'", "YWRhOng="),
        ("Cookie: {}", "sid=abc; theme=dark"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "abcd\nefgh"),
        ("-----BEGIN PRIVATE KEY-----\n{}", "abcd\nefgh"),
        ("try {} instead", "AKIA" + made_up(16, string.ascii_uppercase)),
        ("try {} instead", "ghp_" + made_up(36, string.ascii_letters)),
        ("try {} instead", "sk_live_" + made_up(99, string.ascii_letters)),
        ("try {} instead", "xoxb-1-2-" + made_up(24, string.ascii_lowercase)),
        # These vendors' keys need not have 20 letters and digits in a row.
        ("try {} instead", "xoxb-12-34-abcdef"),
        ("try {} instead", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ."),
        ("try {} instead", "/".join(made_up(16, seed=seed) for seed in range(5)) + "ab=="),
        ("try {}", "aws key (prod) " + "/".join(made_up(n, seed=n) for n in (13, 7, 18))),
        ("try {} instead", f"sk-ant-api03-{made_up(40)}-{made_up(9)}_{made_up(30)}"),
        ("try {} instead", made_up(32, "0123456789abcdef")),
    ],
)
def test_the_secret_goes_and_the_words_around_it_stay(form, secret):
    assert mask(form.format(secret)) == form.format(MASK)


@pytest.mark.parametrize(
    "declared", ["password: str", "api_key: Optional[str]", "const token?: string | null"]
)
def test_a_type_before_the_value_does_not_hide_it(declared):
    assert mask(f'{declared} = "sword fish"').endswith(f"= {MASK}")


def test_almost_every_random_key_of_an_unknown_vendor_is_masked():
    keys = [made_up(39, f"{LETTERS_AND_DIGITS}-_", seed) for seed in range(1000)]
    assert sum(mask(f"try {key}") == f"try {MASK}" for key in keys) >= 980


def test_slashes_do_not_hide_a_key_in_base64_such_as_a_bare_one_of_aws():
    keys = [made_up(40, f"{LETTERS_AND_DIGITS}+/", seed) for seed in range(2000)]
    assert sum(mask(f"try {key}") == f"try {MASK}" for key in keys) >= 1990


@pytest.mark.parametrize(
    "text",
    [
        "The password field should hide what is typed.",
        "Make the tests pass: run them first.",
        "Always pin react to 18.2.0, and change the password hashing to argon2id.",
        "The password field is 100px wide after login\n-please fix it",
        "Open http://[::1]:3000/@vite/client",
        "Hash the password with argon2id.",
        "Fix the password form. The target is es2022.",
        "Set max_tokens=200 for the tokenizer, and sort with key=len.",
        "Revert 3f786850e387550fdab836ed7e6dc881de23001b on main.",
        "Rename calculateMonthlyInvoiceTotals2 in src/billing/monthly_invoice_totals_v2.py",
        "See src/main/java/com/Acme/HTTPClient/OAuth2TokenStore/V2/README and fix it.",
        "Read github.com/Ada/MyApp/commit/3f786850e387550fdab836ed7e6dc881de23001b first.",
        "Open http://localhost:3000/@ada and run mkdir -p build",
        "Session 123e4567-e89b-12d3-a456-426614174000 is stuck.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


@given(
    st.lists(st.sampled_from(["token", "=", ":", " ", "\n", '"', "é", "\ud83d", "a1", "://", "@"]))
)
def test_any_text_can_be_masked(pieces):
    assert "\ufffd" not in mask("".join(pieces))


@pytest.mark.parametrize("options", [[], ["--json"], ["--digest"]])
def test_no_output_holds_a_secret_or_a_piece_of_one(tmp_path, options):
    secret, output = "zebra" * 8, tmp_path / "output.json"
    setting, address = f"DB_PASSWORD={secret}", f"db://app:{secret}@host"
    for day in range(3):
        # Each address lies across the point at which its text is cut short.
        session = Session(f"s{day}", day).says(f"{'Go. ' * 14}{address}\nAlways set {setting}")
        session.answers(f"{'Done. ' * 20}{address} {'Done. ' * 50}{setting}")
        session.runs(f"{'true; ' * 29}psql {address}").runs(f"{setting} make")
        session.says(f"{FAILED} {'Look. ' * 158}{address} {'Look. ' * 100}")
        session.answers(f"Sorry, I meant {setting}").save(tmp_path / "chats")
    sentiment("rules", "add", f"Set {setting}", "--pattern", setting)

    sentiment("report", tmp_path / "chats", "--output", output, *options)

    assert "zebra" not in output.read_text() and MASK in output.read_text()
