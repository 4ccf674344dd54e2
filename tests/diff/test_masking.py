"""Canaries: every secret holds `hush`, and no output may."""

import json

import pytest

from tests.diff.support import (
    POD,
    WEB,
    application,
    applied,
    custom,
    deployment_rule,
    edited,
    managed,
    sample,
)
from tests.support.command import in_process

DEPLOYMENT = sample("Deployment")
VIEWS = [[], ["--full"], ["--explain"], ["-ojson", "--explain"]]
SHORT, LONG = "+" * 8, "+" * 12
SECRET_NAMES = """
    DB_PASSWORD PGPASSWORD db.passwd MYSQL_PWD SMTP_PASS dbPassword GITHUB_TOKEN x-auth-token
    API_KEY apikey AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE clientSecret ENCRYPTION_KEY tls.key
    GOOGLE_CREDENTIALS REDIS_AUTH Authorization SLACK_WEBHOOK_URL VAULT_SECRET_ID PASSWORD_2
    KEY MASTERKEY TOKEN_KEY DB_PASS_PROD AUTH_HEADER JWT EXISTING_DB_PASSWORD
    GITHUB_PAT ADMINPWD SSH_PRIVKEY ENCRYPTIONKEY SIGNINGKEY
"""
PLAIN_NAMES = """
    LOG_LEVEL DB_PASSWORD_FILE SECRET_NAME existingSecret TOKEN_URL TOKEN_TTL MAX_TOKENS TOKENIZER
    AWS_ACCESS_KEY_ID PUBLIC_KEY topologyKey passwordKey KEYCLOAK_REALM AUTHOR BYPASS PASSTHROUGH
"""
# Around the secret, `kept` must stay readable.
TEXTS = [
    "postgres://app:SECRET@kept/shop",
    "redis://:SECRET@kept:6379",
    "https://SECRET@kept/a.git",
    "amqp://app:a@b/SECRET@kept",
    "app:SECRET@tcp(kept:3306)/shop",
    "app:SECRET@kept:5432/shop",
    "kept: 1, password: SECRET, b: 2",
    '{"token":SECRET,"kept":1}',
    "- name: PASSWORD\n  value: two SECRET\nkept: {{ a }}: b",
    "https://kept/a.tgz?v=1&sig=SECRET",
    "jdbc:mysql://kept/shop?user=app&password=SECRET",
    "https://hooks.slack.com/services/T0/B0/SECRET kept",
    "jdbc:oracle:thin:app/SECRET@//kept:1521/shop",
    "define( 'DB_PASSWORD', 'SECRET' ); kept();",
    "CREATE USER kept WITH PASSWORD 'SECRET';",
    'proxy_set_header Authorization "Basic SECRET"; kept',
    "Server=kept;Password=SECRET;",
    "host=kept password='two SECRET' user=app",
    "-Xmx1g -Ddb.password=SECRET -Dkept=1",
    "run --token SECRET --kept",
    "run \\\n  --password \\\n  SECRET \\\n  --kept",
    'curl -H "Authorization: Basic SECRET" kept',
    'kept=1\nexport API_KEY="a \\" SECRET"\n',
    "[kept]\r\npassword = two words SECRET\r\n",
    "db.password={noop}SECRET\nkept=1",
    "# password: SECRET\nkept: 1",
    "requirepass SECRET\nkept yes\n",
    "<db><password>SECRET</password><kept/></db>",
    '<property name="db.password" value="SECRET"/><kept/>',
    "$config['password'] = 'SECRET'; kept();",
    "db:\n  password: 'it''s SECRET'\n  host: kept\n",
    "token: |\n  one\n  SECRET\nkept: 1\n",
    "token: |\n  one\n  SECRET\nkept: {{ .Values.a }}: b\n",
    "passwords:\n  admin: SECRET\nkept: 1\n",
    "tokens: [a, SECRET]\nkept: 1\n",
    "env:\n- value: SECRET\n  name: DB_PASSWORD\n- name: A\n  value: kept\n",
    "args: [--kept, --password, SECRET]\n",
    "kept: |\n  credentials:\n    admin: SECRET\n",
    "kind: Secret\nmetadata: {name: kept}\ndata: {a: SECRET}\n",
    '{"env":[{"name":"DB_PASSWORD","value":"SECRET"},{"name":"A","value":"kept"}]}',
    '{\n\t"auths": {"kept": {"auth": "SECRET"}}\n}',
    json.dumps({"kept": json.dumps({"password": 'a"SECRET'})}),
    "kept\n-----BEGIN RSA PRIVATE KEY-----\nSECRET\n-----END RSA PRIVATE KEY-----\n",
]
REFERENCES = [
    {"secretName": "VALUE", "image": "VALUE:1.2@sha256:0", "revision": "a:VALUE@sha1:0"},
    {
        "env": [
            {"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "a", "key": "VALUE"}}}
        ]
    },
    {"env": [{"name": "DB_PASSWORD", "value": "$(VALUE)"}]},
    {"envFrom": [{"secretRef": {"name": "VALUE"}}]},
    {"imagePullSecrets": [{"name": "VALUE"}, "VALUE"]},
    {"secret": {"secretName": "VALUE", "items": [{"key": "VALUE", "path": "VALUE"}]}},
    {"passwordSecret": {"name": "VALUE", "key": "VALUE"}},
    {"serviceAccountToken": {"audience": "VALUE", "path": "VALUE"}},
    {"data": [{"secretKey": "VALUE", "remoteRef": {"key": "VALUE"}}]},
    {"auth": {"database": "VALUE"}},
    {"args": ["--token-file=/VALUE", "--password-stdin", "VALUE"]},
    {"url": "ssh://git@VALUE/a.git", "image": "oci://VALUE:5000/a@sha256:0"},
    {"values": "password:\n  secretKeyRef:\n    name: VALUE\nexistingSecret: VALUE\n"},
    {"values": "token: {secretKeyRef: {name: VALUE}}"},
]


def variable(name, value):
    return edited(DEPLOYMENT, {f"{WEB}/env": [{"name": name, "value": value}]})


def filled(template, word, value):
    return json.loads(json.dumps(template).replace(word, value))


def only_change(report):
    (change,) = report["objects"][0]["changes"]
    return change["live"], change["desired"]


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_variable_is_masked_and_still_differs(compare, name):
    report = compare(variable(name, "hush-new"), applied(variable(name, "hush-old")))
    assert only_change(report) == (SHORT, LONG)


@pytest.mark.parametrize("name", PLAIN_NAMES.split())
def test_other_variables_are_shown(compare, name):
    assert only_change(compare(variable(name, "new"), variable(name, "old"))) == ("old", "new")


@pytest.mark.parametrize("text", TEXTS)
def test_a_secret_inside_a_text(offline, text):
    template = edited(sample("ConfigMap"), {"/data": {"file": text}})
    desired, live = (filled(template, "SECRET", f"hush{age}") for age in ("new", "old"))
    for view in VIEWS:
        result = offline(desired, applied(live), *view)
        assert (result.code, "hush" in result.out + result.err) == (1, False), result.out
        assert LONG in result.out
    assert "kept" in offline(desired, live, "--full").out


@pytest.mark.parametrize("spec", REFERENCES, ids=str)
def test_references_are_shown(offline, spec):
    desired, live = (custom(filled(spec, "VALUE", name)) for name in ("new", "old"))
    result = offline(desired, live, "--full")
    assert (result.code, SHORT in result.out) == (1, False), result.out


def test_a_secret_that_stays_is_no_changed_line(offline):
    desired, live = (
        edited(sample("ConfigMap"), {"/data": {"app.ini": f"password=hush\nlevel={level}\n"}})
        for level in (2, 1)
    )
    lines = [" ".join(line.split()) for line in offline(desired, live).out.splitlines()[2:-2]]
    assert lines == ["|", f"password={SHORT}", "- level=1", "+ level=2"]


def everywhere(value):
    sidecar = {"name": "side", "env": [{"name": "TOKEN", "value": value}]}
    edits = {
        "/metadata/annotations": {"example.test/api-key": value, "url": f"https://a:{value}@b"},
        f"{WEB}/args": ["--password", value, f"--token={value}"],
        f"{WEB}/livenessProbe": {
            "httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": value}]}
        },
        f"{POD}/initContainers": [sidecar],
    }
    return edited(DEPLOYMENT, edits)


@pytest.mark.parametrize("view", VIEWS)
def test_changed_added_and_removed_parts_and_whole_objects(offline, view):
    plain = edited(DEPLOYMENT, {f"{WEB}/args": ["serve"]})
    for desired, live in (
        (everywhere("hush-new"), applied(everywhere("hush-old"))),
        (everywhere("hush-new"), applied(plain)),
        (plain, applied(everywhere("hush-old"))),
        (everywhere("hush-new"), sample("Service")),
    ):
        result = offline(desired, live, *view)
        assert (result.code, "hush" in result.out + result.err) == (1, False), result.out


@pytest.mark.parametrize("view", VIEWS)
def test_a_custom_resource_with_no_schema(offline, view):
    def gadget(value, number):
        return custom(
            {
                "parameters": [{"name": "db.password", "value": value}],
                "credentials": {"admin": value, "more": [value]},
                "mirrors": {f"https://bot:{value}@a.example": 1},
                "pinPassword": number,
            }
        )

    result = offline(gadget("hush-new", 424242), applied(gadget("hush-old", 434343)), *view)
    assert result.code == 1
    assert not any(canary in result.out for canary in ("hush", "4242", "4343")), result.out


@pytest.mark.parametrize("output", ["text", "json"])
def test_with_an_app_and_in_an_audit(save, output):
    owned = {'k:{"name":"web"}': {"f:env": {'k:{"name":"DB_PASSWORD"}': {"f:value": {}}}}}
    fields = {"f:spec": {"f:template": {"f:spec": {"f:containers": owned}}}}
    live = save(managed(variable("DB_PASSWORD", "hush-old"), "kubectl-edit", fields))
    selecting = '.. | select(. == "--password=hush-rule")'
    rule = deployment_rule(jsonPointers=[f"{WEB}/env"], jqPathExpressions=[selecting])
    app = application([rule], [DEPLOYMENT])
    patch = '{"env":[{"name":"DB_PASSWORD","value":"hush-unseen"}]}'
    app["status"]["conditions"] = [
        {"type": "SyncError", "message": f"error when applying patch:\n{patch}"},
        {"type": "SyncError", "message": "a hook printed hush-old"},
    ]
    desired = save(variable("DB_PASSWORD", "hush-new"))
    for command in (["diff", "--include-ignored"], ["audit", desired]):
        result = in_process(*command, "--app", save(app), "--live", live, "-o", output)
        assert f"{WEB}/env/0/value" in result.out
        assert "hush" not in result.out + result.err
