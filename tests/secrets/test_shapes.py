"""Which text is taken for a secret, and which is not."""

import json
import re

import pytest

from factoryctl.model.address import Address
from factoryctl.model.definition import HIDDEN, mark
from factoryctl.secrets.detect import is_computed
from factoryctl.secrets.extract import redact
from factoryctl.secrets.redactor import redact_text
from factoryctl.secrets.shapes import SHAPES
from tests.builders import secure

SERVICE, PIPELINE = Address.parse("linkedService.A"), Address.parse("pipeline.A")
LONG = "Zq7xV0aB1cD2eF3gH4iJ5kL6mN"

# What stands between « and » is secret, and nothing else is.
TEXTS = [
    'CREATE TABLE t USING jdbc OPTIONS (user "u", password "«a b»")',
    'read.option("password", pw).option("user", "u")',
    "sqlplus -s scott/«tiger»@db",
    "sqlplus scott/$PW@db",
    "net use x /user:u /persistent:no",
    "Driver={ODBC Driver 18};UID=u;PWD={«a;b}}c»};Encrypt=yes",
    "Server=s;User ID=u;Password='«it''s; é»';Encrypt=1",
    'Server=s;Password="«a\nb»"',
    "Server=s; Password = «a b»;",
    "Server=s;\nUser ID=u;\nPassword=«abc»;\nEncrypt=1",
    "Server=s;Password=«{ab}cd»;Encrypt=1",
    "Server=s;Password=«'ab'cd»;Encrypt=1",
    "Server=s;Password=«@bc(1)x»;Encrypt=1",
    "Server=s;Proxy Password=«abc»;Client Secret=«def»;Application Key=«ghi»",
    "Host=h;Auth_Client_Secret=«abc»;PRIV_KEY_FILE_PWD=«def»;Auth_AccessToken=«ghi»",
    "host=h port=5432 user=u password=«abc» sslmode=require",
    "jdbc:sqlserver://h:1433;user=u;password=«abc»;encrypt=true",
    "jdbc:db2://h:50000/d:password=«abc»;",
    "jdbc:mysql://h/d?user=u&password=«abc»&ssl=true",
    "jdbc:oracle:thin:scott/«tiger»@//h:1521/d",
    "cache.example:6380,password=«abc=»,ssl=True",
    "mongodb+srv://u:«p@ss:w»@h.example/d?appName=@u@",
    "mongodb://u:«ab/cd+ef==»@h.example:10255/?ssl=true",
    "postgres://u@server:«it's»@h.example:5432/d",
    "redis://:«abc»@h.example",
    "Endpoint=sb://n.example/;SharedAccessKeyName=Root;SharedAccessKey=«a/b+c=»;EntityPath=e",
    "AccountEndpoint=https://c.example:443/;AccountKey=«a/b+c==»;Database=d",
    "BlobEndpoint=https://a.example/;SharedAccessSignature=«sv=1&sig=abc»",
    "SharedAccessSignature sr=n.example&sig=«abc%3D»&se=1",
    "?sv=1&sig=«abc%3D»",
    "sv=1&sig=«abc%3D»",
    "sig=«abc%3D»&sv=1",
    "https://a.example/?sv=1&amp;sig=«abc»",
    "grant_type=password&client_secret=«a~b»&password=«c»",
    "api_key=«abc»&q=1",
    f"Basic «{LONG}==»",
    '{"user": "u", "password": "«a\\"b»"}',
    "{'user': 'u', 'password': '«abc»'}",
    '{"body": "{\\"password\\": \\"«abc»\\"}"}',
    "<login><password>«abc»</password></login>",
    "load.exe --user u --password «abc» --client-secret=«def»",
    "-----BEGIN RSA PRIVATE KEY-----\n«abc\ndef»\n-----END RSA PRIVATE KEY-----",
    "CREATE LOGIN l WITH PASSWORD = N'«it''s»'",
    "ALTER LOGIN l WITH\n  PASSWORD = '«abc»' OLD_PASSWORD = '«def»', CHECK_POLICY = OFF",
    "CREATE USER u IDENTIFIED BY '«abc»'",
    "CREATE ROLE r LOGIN PASSWORD '«abc»'",
    "COPY INTO t FROM 's3://b' CREDENTIALS = (AWS_KEY_ID='id' AWS_SECRET_KEY='«abc»')",
    "@concat('Server=', pipeline().parameters.s, ';Password=«abc»;')",
    "@concat('https://a.example/?sig=«abc»&x=', item())",
    "host=h\nuser=u\npassword=«abc»\nport=1",
    "[db]\npasswd = «abc»\r\n",
    'export DB_PASSWORD="«a b»"\nrun',
    "user: u\npassword: «abc»",
    'cmd /c sqlcmd -S s -U u -P "«a b»" -Q "select 1"',
    "bcp t out f -U u -P«abc» -c",
    'curl -s \\\n -u "u:«a b»" https://a.example',
    f'curl -H "X-Api-Key: «{LONG}»" https://a.example',
    f"git clone https://«ghp_{LONG}0123456789»@a.example/r",
    f'{{"storageKey": "«{LONG}»", "partitionKey": "{LONG}"}}',
    f"set DB_PASSWORD_PROD=«{LONG}»",
    "$p = ConvertTo-SecureString '«abc»' -AsPlainText",
    "PW=«abc»",
    "USER=u\nPW=«abc»\n",
    "db.url=x\nspring.datasource.password=«abc»\ndb.pass = «def»",
    "[db]\n  user     = u\n  password = «hunter2»  # rotate\n",
    "[db]\npassword\t=\t«a&b;c»\r\n",
    "db:\n  user: u\n  password: «abc»\n",
    "set -e\nPW=«abc»\nexport API_TOKEN='«d e»'\nrun",
    "#!/bin/sh\nif true; then\n  DB_PASS=«abc» ./load.sh\nfi",
    "@echo off\nset PW=«abc»\r\nload.exe",
    '$dbPw = "«abc»"\nConnect',
    "-- PW=«abc»\nSELECT 1",
    "SELECT 1\n-- password: «abc»\n",
    "SELECT 1\nPW=«abc»\n",
    "USE d\nSET @pwd = N'«abc»'",
    "DECLARE @Password AS NVARCHAR(MAX) = N'«abc»';",
    'connect(user="u", password="«abc»")',
    # None of these holds one.
    "UPDATE users SET\n  password = new_password\nFROM s",
    "USE d\nUPDATE users SET\n  password = new_password\nFROM s",
    "UPDATE U SET PASSWORD=NEW_PASSWORD, PW=S.PW WHERE PWD=@P AND PASS=1",
    "pass=2\nfirst_pass=full\nBYPASS=cache\nupw=a",
    'cd /tmp && OLDPWD=/home PW=$1 DB_PASS="$2" run',
    "def login(\n    password: str\n)",
    "Password: ask the team that owns the server.",
    "SELECT 'x PW=' + p + ' y' FROM c",
    "sqlcmd -S s -p -E -P $(pw)",
    "curl -u $USER:$PASSWORD https://a.example",
    "mysql -u u -p -P3306 db",
    "https://contoso2024@dev.azure.com/contoso2024",
    "primaryKey=Address1Line2Number",
    "token = get_token()\npassword = None",
    "Invoke-Sqlcmd -Password $secret -AccessToken (Get-Token)",
    "SELECT password, token FROM users WHERE token = @token AND api_key = k.api_key",
    "UPDATE users SET\n  password = NULL,\n  token = s.token\nFROM s;",
    "token = s.token",
    "SET NOCOUNT ON; SELECT\n secret = 1, access_key = a.b FROM a",
    "SELECT * FROM t WHERE secret = 'N'",
    "SELECT * FROM t WHERE password = '' OR name = 'x'",
    "SELECT 'Password=' + p + ';Token=' + t + ';' FROM c",
    "EXEC('ALTER LOGIN l WITH PASSWORD = ''' + @p + '''')",
    "CREATE LOGIN l WITH PASSWORD = '@{pipeline().parameters.p}'",
    "CREATE LOGIN l WITH PASSWORD = '$(pw)'",
    "password = sha2(256, password),",
    "\t\taccessToken = toString(byName('token'))) ~> Derive",
    "source(output(password as string, token as string)) ~> Users",
    "Server=s;Password=@{linkedService().pw};Encrypt=1",
    "Server=s;Password='@{linkedService().pw}';Encrypt=1",
    "Server=s;Password=;Encrypt=1",
    "Server=s;UseToken=true;Trusted_Connection=yes",
    "https://a.example/?pageToken=first&continuationToken=0&next_token={next}",
    "https://a.example/?api_key={key}",
    "https://a.example:8443/users/me@example.com",
    "https://a.example:8443?mail=me@example.com",
    "https://@{linkedService().host}:@{linkedService().port}/@{item()}",
    "https://a.example:443@{item()}",
    "abfss://data@lake.example/a",
    '{"nextPageToken": "abc", "token": "@{variables(\'t\')}"}',
    "@concat('Bearer ', activity('Login').output.token)",
    "@concat('{\"password\":\"', variables('p'), '\"}')",
    "@concat('https://u:', variables('p'), '@h.example')",
    "Sends the Bearer authentication/authorization header. Basic responsibilities/requirements apply.",
    "The password is in Key Vault. Ask for the password 'politely'.",
    "tool --password-file /run/p --token @{item()} --password $PW --password --verbose",
]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_each_shape_finds_its_example(shape):
    found = re.search(shape.pattern, re.sub("[«»]", "", shape.example), re.IGNORECASE)
    assert f"«{found[found.lastindex]}»" in shape.example


@pytest.mark.parametrize("marked", TEXTS + [shape.example for shape in SHAPES])
def test_only_the_secret_part_of_a_text_is_hidden(marked):
    redacted = redact(PIPELINE, {"text": marked.replace("«", "").replace("»", "")}, {})
    assert redacted.revealed(lambda secret: f"«{secret.value}»")["text"] == marked


@pytest.mark.parametrize(
    ("address", "settings"),
    [
        *((SERVICE, {key: LONG}) for key in ("accessTokenSecret", "userToken", "credential", "key")),
        (SERVICE, {"authHeaders": {"X-Tenant": LONG}}),
        (SERVICE, {"password": "@ss(w0rd)x"}),
        (SERVICE, {"password": 12.5}),
        (Address.parse("integrationRuntime.A"), {"linkedInfo": {"authorizationType": "Key", "key": LONG}}),
        (Address.parse("integrationRuntime.A"), {"licenseKey": LONG}),
        *((PIPELINE, {key: LONG}) for key in ("PRIVATE-TOKEN", "dbSecret", "slack_token", "Cookie")),
        (PIPELINE, {"spark_conf": {"fs.azure.account.key.lake.dfs.core.windows.net": LONG}}),
        (PIPELINE, {"spark_conf": {"fs.azure.account.oauth2.client.secret": LONG}}),
        *((PIPELINE, {key: "plain"}) for key in ("storageKey", "sasKey", "passwd", "password1", "githubPat")),
        *((PIPELINE, {key: "plain"}) for key in ("DB_PASSWORD_PROD", "clientSecretValue", "X-Auth-Key")),
        *((PIPELINE, {key: LONG}) for key in ("aeg-sas-key", "primaryKey", "pat", "passwordForSftp", "key2")),
        (PIPELINE, {"anything": "ghp_" + "a1" * 18}),
        (PIPELINE, {"apiKeys": [LONG]}),
        (PIPELINE, {"parameters": {"passwords": {"type": "Array", "defaultValue": [LONG]}}}),
        (PIPELINE, {"parameters": ["--user", "u", "--password", LONG]}),
        (PIPELINE, {"headers": [{"key": "x-api-key", "value": LONG}]}),
        (PIPELINE, {"pin": {"type": "SecureString", "value": "@home(1)x"}}),
    ],
)
def test_a_value_in_a_secret_like_place_is_hidden(address, settings):
    assert len(redact(address, {"typeProperties": settings}, {}).values) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"password": {"type": "AzureKeyVaultSecret", "secretName": "db-password"}},
        {"password": {"value": "@pipeline().parameters.p", "type": "Expression"}},
        {"password": "@pipeline().parameters.p"},
        {"Authorization": "Bearer @{activity('Login').output.token}"},
        {"Authorization": "Token token=@{variables('t')}"},
        {"password": "'@{pipeline().parameters.p}'"},
        {"password": {"value": "'@{pipeline().parameters.p}'", "type": "Expression"}},
        {"password": "{{secrets/scope/name}}"},
        {"usePassword": "true", "hasApiKey": "No", "resetPassword": 0},
        {"continuationToken": "start", "nextPageToken": "a", "secretName": "db", "key": "a.csv"},
        {"partitionKey": LONG, "primaryKey": "CustomerId", "secretVersion": LONG, "tokenUrl": LONG},
        {"licenseKey": "https://demo.vault.azure.net/secrets/vendor?api-version=7.0"},
        {"kvSecret": "sql-password", "keyVaultSecret": "sqlPassword"},
        {"paginationRules": {"QueryParameters.access_token": "$.next", "Headers.token": "Headers.next"}},
        {"columnMappings": {"password": "PasswordHash", "token": "Token"}},
        {"credential": {"referenceName": "Identity", "type": "CredentialReference"}},
    ],
)
def test_a_value_that_only_names_a_secret_is_shown(settings):
    assert redact(PIPELINE, {"typeProperties": settings}, {}).secrets == ()


@pytest.mark.parametrize(
    "quoted",
    [
        str,
        repr,
        json.dumps,
        lambda text: json.dumps(text, ensure_ascii=False),
        lambda t: json.dumps(json.dumps(t)),
    ],
)
def test_a_secret_is_redacted_however_a_message_quotes_it(quoted):
    value = "c4nary \"é'\n\\ c4nary"
    assert "c4nary" not in redact_text(f"Cannot use {quoted(value)}.", [value])


def test_many_secrets_in_one_long_text_are_all_found():
    text = ";pwd={" * 20_000 + "};" + "pwd=a;" * 20_000
    assert redact(PIPELINE, {"text": text}, {}).body["text"].endswith(f"pwd={HIDDEN};" * 20_000)


def test_a_short_secret_leaves_the_words_of_a_message_whole():
    assert redact_text("The name 'a' has failed.", ["a"]) == f"The name '{HIDDEN}' has failed."


def test_a_variable_is_traced_apart_from_the_text_around_it():
    body = {"headers": {"Authorization": f"Token {mark('T')}"}, "other": secure(f"{mark('A')}:{mark('B')}")}
    values = redact(PIPELINE, body, {"T": "the-token", "A": "the-user"}).values
    assert {"the-token", "the-user"} <= set(values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@pipeline().parameters.api-key", True),
        ("@concat('a', variables('b')", True),  # a syntax error is for validate to report
        ("Bearer @{activity('Get').output.value}", True),
        ('Token token="@{item().token}"', True),
        ("@@concat('a')", False),
        ("@hunter2", False),
        ("hunter2@{item()}", False),
        ("@{item()}hunter2", False),
    ],
)
def test_only_a_value_that_the_service_works_out_is_computed(text, expected):
    assert is_computed(text) is expected
