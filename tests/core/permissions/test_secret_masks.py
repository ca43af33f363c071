import json

import pytest

from kognisant_lsp.core.permissions.secret_masks import MASK, SecretMasks
from kognisant_lsp.core.permissions.secret_values import values_in_environment, values_in_file

VALUE = "made-up-heron-41"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpLine01"
PEM = f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n-----END PRIVATE KEY-----\n"


def knowing(text=""):
    masks = SecretMasks(lambda: b"salt")
    masks.learn(values_in_file(text))
    return masks


def shown(masks, text):
    return MASK.sub("#", masks.masked(text))


@pytest.mark.parametrize(
    "text",
    [
        f"DB_PASSWORD={VALUE}\r\n",
        f"export STRIPE='{VALUE}' # live\n",
        f"# OLD_TOKEN = {VALUE} # until May\n",
        f"DATABASE_URL=postgres://shop:{VALUE}@db.example.invalid:5432/shop\n",
        f"HOOK_URL=https://example.invalid/a?b=1&token={VALUE}\n",
        f"CONNECTION=Server=db;User Id=sa;Password={VALUE};\n",
        f'{{"db": {{"user": "shop", "password": "{VALUE}"}}}}',
        f'{{\n  "clientSecret": "{VALUE}",\n',
        f"db:\n  password: {VALUE}\n",
        f"tokens:\n  - {VALUE}\n",
        f"password: |\n  {VALUE}\n",
        f'[db]\npassword = """{VALUE}"""\n',
        f"[default]\naws_secret_access_key = {VALUE}\n",
        f"//registry.example.invalid/:_authToken={VALUE}\n",
        f"machine example.invalid login me password {VALUE}\n",
        f"machine example.invalid\n  password {VALUE}\n",
        f"db:5432:shop:me:{VALUE}\n",
        f"https://me:{VALUE}@example.invalid\n",
        f"{VALUE}\n",
    ],
)
def test_a_value_in_any_format_is_masked_wherever_it_is(text):
    assert shown(knowing(text), f"login({VALUE}) failed") == "login(#) failed"


def test_ordinary_settings_mask_nothing():
    settings = (
        "DEBUG=true\nDB_HOST=localhost\nDB_PASSWORD=postgres\nPORT=8080\nAWS_REGION=ap-southeast-1\nSECRET_KEY=changeme\n"
        "KEY_FILE=./keys/server1.pem\nJWT_ALGORITHM=HS256\nMODEL=large-model-2024\nAPI_URL=https://api2.example.invalid/v1\n"
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop\nAPI_KEY=${OTHER_KEY}\nAPP=shop\nTOKEN=\n"
    )
    assert knowing(settings).masked(settings) == settings


def test_a_password_that_is_a_word_is_masked_only_after_its_name():
    masks = knowing("DB_PASSWORD=swordfish\nURL=redis://me:tiger@db\n")
    text = 'class swordfish(tiger): {"DB_PASSWORD": "swordfish"} redis://me:tiger@db'
    assert shown(masks, text) == 'class swordfish(tiger): {"DB_PASSWORD": "#"} redis://me:#@db'


def test_the_environment_gives_only_what_is_named_as_a_secret():
    environ = {"DB_PASSWORD": VALUE, "PWD": "/home/me2/shop", "GIT_CONFIG_KEY_0": "credential.helper"}
    environ |= {"TERM": "xterm-256color", "PROXY": "http://me:made-up-42@proxy", "TOKENIZERS_PARALLELISM": "false"}
    assert values_in_environment(environ).distinctive == {VALUE, "made-up-42"}


@pytest.mark.parametrize(
    "text", [PEM, json.dumps({"private_key": PEM}), "".join(f"7|  {line}\n" for line in PEM.splitlines())]
)
def test_a_private_key_is_masked_line_by_line_in_any_file(text):
    assert shown(knowing(), text) == text.replace(KEY_LINE, "#")


def test_tokens_are_known_by_their_shapes_and_names_are_not():
    token = "ghp_" + "madeUp12" * 5
    plain = "task-0123456789abcdefghijklmn sk-learn-is-a-library-for-models hf_hub_download npm_config_registry"
    assert shown(knowing(), f"{token} {plain}") == f"# {plain}"


def test_a_diff_gives_away_values_that_no_file_has_any_more():
    diff = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ /dev/null\n@@ -1 +0,0 @@\n-password: {1}\n"
    text = diff.format("secrets.yaml", VALUE) + diff.format("notes.yaml", "see-page-12")
    assert shown(knowing(), text) == text.replace(VALUE, "#")


@pytest.mark.parametrize("cut", ["…", " [12 more characters]", "\n[1,024 bytes left out.]\n", "\n[Cut to save room.]"])
def test_what_clipping_leaves_of_a_value_is_masked(cut):
    assert shown(knowing(f"KEY={VALUE}"), f"a={VALUE[:9]}{cut}{VALUE[-7:]};") == f"a=#{cut}#;"


def test_a_mask_is_stable_and_comes_back_only_where_its_value_is():
    masks = knowing(f"KEY={VALUE}\nOTHER_KEY={VALUE}-and-more\nPIN=1\n")
    text = f"{VALUE} {VALUE}-and-more"
    masked = masks.masked(text)
    assert masks.masked(masked) == masked
    assert knowing(f"KEY={VALUE}\nB_KEY={VALUE}-and-more").unmasked(masked, [text]) == text
    assert masks.unmasked(masked, ["another file"]) == masked
