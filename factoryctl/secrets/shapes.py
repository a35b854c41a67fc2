"""The shapes that a secret takes inside a longer text.

The providers' prefixes, and the idea of the shape "generated value", follow the default rules of Gitleaks
(https://github.com/gitleaks/gitleaks, MIT licence).
"""

from enum import Flag, auto
from typing import NamedTuple


class Context(Flag):
    """What the text around a secret is."""

    EXPRESSION = auto()
    SCRIPT = auto()
    FORM = auto()
    TEXT = auto()


SHORTEST_TOKEN = 30
NAMES = ("pass", "pwd", "key", "secret", "token", "credstring", "sharedaccess")
PASSWORD_OWNERS = "db|sql|user|admin|ftp|smtp|proxy"  # after these, `pass` is a password and not a round


class Shape(NamedTuple):
    name: str
    example: str  # with the secret between « and »
    # The last matched group is the secret, and the group `name` is its key. To keep the time linear, a scan
    # that can fail is bounded or stops where the next one would start.
    pattern: str
    hints: tuple[str, ...] = NAMES  # the pattern is tried only on text with one of these, for speed
    within: Context = ~Context(0)


def _token(name: str, example: str, pattern: str, hints: str) -> Shape:
    """Return the shape of a token that can be recognised anywhere by its provider's format."""
    return Shape(name, f"«{example}»", rf"(?<![\w-])((?-i:{pattern}))", tuple(hints.split()))


_ENDING = (
    r"(?:passw(?:or)?d|pwd|passphrase|secret|token|credstring|sharedaccesssignature"
    r"|(?:account|access|api|application|secret|private|subscription)[-_ ]?key)"
)
_NAME = rf"(?P<name>[\w-]{{0,40}}{_ENDING})"
_SPACED_NAME = rf"(?P<name>(?:\w+ ){{0,2}}[\w.-]{{0,40}}{_ENDING})"
_PASSWORD_ENDING = (
    r"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pw|(?-i:(?<=[a-z])Pw|(?<![A-Z])PASS)"
    rf"|(?:{PASSWORD_OWNERS})[._-]?pass)(?:[._-]?(?:\d{{1,3}}|dev|test|uat|qa|prod))?"
)
_PASSWORD = rf"(?P<name>[\w.-]{{0,40}}{_PASSWORD_ENDING})"
_ANY_NAME = rf"(?P<name>[\w.-]{{0,40}}(?:{_ENDING}|{_PASSWORD_ENDING}))"
_QUERY_VALUE = r"(?!\{\w+\})([^&\s\"'\\]+)"
_SQL_TEXT = r"N?'(?!\$\(\w+\)'|''\s*[+|]|\s*(?:\+|\|\|)\s)((?:[^']|'')+)'"
_PART_VALUE = (
    r"(?:(?:\"((?:[^\"]|\"\"){1,4096})\"|'((?:[^']|''){1,4096})'|\{((?:[^}]|\}\}){1,4096})\})(?![^;\s\"',.)])"
    r"|((?:\"[^\"]*|'[^']*|\{[^}]*)?[^;\r\n]*))"
)
# A lone `token = a.b` is a line of code.
_PART_START = r"(?:;|^(?=[\w .-]{1,80}(?:(?<! )=|=[^;]*;\s*\w)))\s*"
_ARGUMENT = r"(?:\"([^\"]+)\"|'([^']+)'|(?![-$%])([^\s\"']+))"
_QUOTED = r"\"(?![$%])([^\"\n]{1,512})\"|'(?![$%]|\s*[+|,])([^'\n]{1,512})'"
# How a variable, a placeholder, a call, a column of a table or a type begins.
_CODE = r"(?![$%<@(\[{\"'`?:*=|>]|\w+[.(\[]|N'|(?:none|null|default|str|string|required|optional)\b)"
_LINE_START = r"(?m)^[ \t]*+(?:(?:--?|#|//|rem )[ \t]*+)?(?:(?:export|set|local|readonly) |\$(?:env:)?)?"
# In SQL, a plain word after `=` is a column.
_LINE_VALUE = (
    rf"[ \t]*+(?::[ \t]++|=[ \t]*+(?![a-z_]+;?(?!\S)))(?:{_QUOTED}|{_CODE}(\S{{1,512}}?)(?<![,)]))"
    r";?(?:[ \t]++(?:#|--).*|[ \t\r]*+)$"
)
_PASSWORD_HINTS = ("pass", "pw")
_TEXT, _SCRIPT = Context.TEXT, Context.SCRIPT

SHAPES = (
    Shape(
        "connection string", "Uid=u;Pwd=«a»", rf"{_PART_START}{_SPACED_NAME} *= *{_PART_VALUE}", within=_TEXT
    ),
    Shape("Redis", "host:6380,password=«a»", r"(?<=\S),password=([^,\s\"']+)", ("password=",), _TEXT),
    Shape("libpq and Db2", "user=u password=«a»", r"(?<=\S)[ :]password=([^;\s\"']+)", ("password=",), _TEXT),
    Shape("form field", "api_key=«a»&q=1", rf"^{_NAME}={_QUERY_VALUE}", within=Context.FORM),
    Shape(
        "SQL login",
        "CREATE USER u IDENTIFIED BY '«a»'",
        rf"\b(?:password|identified by)\s+{_SQL_TEXT}",
        ("password", "identified"),
        _SCRIPT,
    ),
    Shape("Python mapping", "{'token': '«a»'}", rf"'{_NAME}'\s*:\s*'([^']+)'", within=_TEXT | _SCRIPT),
    Shape(
        "SQL option",
        "CREATE LOGIN l WITH PASSWORD = '«a»'",
        rf"\b(?P<name>\w{{0,40}}(?:password|secret|secret_(?:access_)?key|sas_token))\s*=\s*{_SQL_TEXT}",
        within=_TEXT | _SCRIPT,
    ),
    Shape(
        "connection string in a literal",
        "@concat('Pwd=«a»;', item())",
        rf"[;'] ?{_SPACED_NAME}=([^;'\r\n]+)",
        within=Context.EXPRESSION | _SCRIPT,
    ),
    Shape(
        "URL signature",
        "?sv=1&sig=«a»",
        rf"(?:^|[?&]|&amp;)(?:sig|(?:x-amz-|x-goog-)?signature)={_QUERY_VALUE}",
        ("sig=", "signature="),
    ),
    Shape("URL parameter", "/?api_key=«a»", rf"(?:[?&]|&amp;){_NAME}={_QUERY_VALUE}"),
    Shape(
        "function key",
        "/api?code=«0123456789abcdef»",
        r"[?&](?:code|key)=([^&\s\"'\\]{16,}|\ufdd0[^&\s\"'\\]+)",
        ("code=", "key="),
    ),
    Shape(
        "URL password",
        "https://user:«a»@host",
        r"://(?!@\{)[^/\s:\"']{0,256}:(?!\d+[/?]|\d*@\{)([^/\s\"]{1,512}|[\w+/=]{1,512})@(?!\{\w+\()",
        ("@",),
    ),
    Shape(
        "Oracle JDBC or tool",
        "jdbc:oracle:thin:u/«a»@h",
        r"(?:jdbc:oracle:\w+:|\b(?:sqlplus|sqlldr|expdp|impdp) (?:-\w+ ){0,4})\w+/(?![$%])([^\s@]{1,512})@",
        ("jdbc:oracle", "sqlplus", "sqlldr", "pdp "),
    ),
    Shape(
        "Teams or Slack webhook",
        "https://hooks.slack.com/services/«a»",
        r"(?:/webhookb2|/IncomingWebhook|hooks\.slack\.com/(?:services|workflows|triggers))/([^\s\"'\\]+)",
        ("hook",),
    ),
    Shape(
        "HTTP authorization",
        "Bearer «0123456789abcdef0123»",
        r"\b(?:Bearer|Basic) (?!(?-i:[A-Z]?[a-z/.-]+)(?!\S))([\w.~+/=-]{20,})",
        ("bearer ", "basic "),
    ),
    Shape("JSON", '{"password": "«a»"}', rf"\"{_NAME}\"\s*:\s*\"((?:[^\"\\]|\\.)+)\""),
    Shape("quoted JSON", r"{\"token\": \"«a»\"}", rf"\\\"{_NAME}\\\"\s*:\s*\\\"((?:[^\"\\]|\\[^\"])+)\\\""),
    Shape("XML", "<password>«a»</password>", rf"<{_NAME}>([^<]+)</", ("</",)),
    Shape(
        "long option",
        "tool --password «a»",
        rf"(?<![\w-])--{_NAME}[= ]{_ARGUMENT}",
        ("--",),
    ),
    Shape(
        "PEM",
        "-----BEGIN PRIVATE KEY-----\n«a»\n-----END PRIVATE KEY-----",
        r"PRIVATE KEY-----(?:\s|\\n)*([\w+/=](?:[^-]|-(?!-))*?)(?:\r?\n|\\n| )?(?:-----END|\Z)",
        ("private key-",),
    ),
    Shape(
        "line of settings",
        "user=u\npassword=«a»",
        rf"(?m)^(?:export |\$env:)?{_ANY_NAME}(?:=| = |: )"
        r"(?:\"([^\"\n]+)\"|'([^'\n]+)'|(?![$%<]|\w+[.(\[]|(?:none|null)\b)([^\s;&]+)(?<!,))[ \r]*$",
        (*NAMES, "pw"),
        _TEXT,
    ),
    Shape(
        "indented setting", "db:\n  token: «a»", _LINE_START + _ANY_NAME + _LINE_VALUE, (*NAMES, "pw"), _TEXT
    ),
    Shape(
        "line of a script",
        "-- password: «a»\nSELECT 1",
        _LINE_START + _PASSWORD + _LINE_VALUE,
        _PASSWORD_HINTS,
        _SCRIPT,
    ),
    Shape(
        "environment variable",
        "docker run -e DB_PW=«a» tool",
        rf"(?<![^\s;])(?=(?-i:[A-Z\d_]{{2,60}})=){_ANY_NAME}="
        rf"(?:{_QUOTED}|{_CODE}(?!/|(?-i:[A-Z_]+)(?![^\s;,)]))([^\s;\"']++))",
        (*NAMES, "pw"),
        _TEXT | _SCRIPT,
    ),
    Shape(
        "SQL variable",
        "DECLARE @pw varchar(9) = '«a»'",
        rf"(?<![\w.-]){_PASSWORD}(?: (?:as )?(?:n?(?:var)?char ?\(\w+\)|sysname))?\s*+=\s*+{_SQL_TEXT}",
        _PASSWORD_HINTS,
        _TEXT | _SCRIPT,
    ),
    Shape("sqlcmd variable", ":setvar PW «a»", rf":setvar +{_ANY_NAME} +{_ARGUMENT}", (":setvar",)),
    Shape(
        "password among words",
        "Sign in with password: «abc123» and wait",
        rf"(?<![\w.-]){_PASSWORD}(?: ?= ?(?=\")|=|: )"
        rf"(?:{_QUOTED}|{_CODE}(?=[^\s;&,\"']{{0,64}}\d)([^\s;&,\"']{{6,}}+))",
        _PASSWORD_HINTS,
        _TEXT | _SCRIPT,
    ),
    Shape(
        "SQL Server tool",
        "sqlcmd -U u -P «a»",
        rf"(?<!-)\b(?:sqlcmd|bcp|osql)\b[^\n]{{0,500}}? (?-i:-P) ?{_ARGUMENT}",
        ("sqlcmd", "bcp", "osql"),
    ),
    Shape(
        "Spark option",
        'read.option("password", "«a»")',
        rf"(?:\.(?:option|set)\([\"']|\boptions ?\((?:[^()]{{0,500}}?[\s,])?[\"']?)"
        rf"{_ANY_NAME}[\"']?(?:, ?| )(?:{_QUOTED})",
        ("option", ".set("),
        _TEXT | _SCRIPT,
    ),
    Shape(
        "net use",
        "net use x /user:u «a»",
        rf"\bnet use [^\n]{{0,500}}?/user:\S+ (?![/*&|>]){_ARGUMENT}",
        ("net use",),
    ),
    Shape("MySQL tool", "mysql -p«a»", rf"\bmysql\w*(?: [^\n]{{0,500}}?)? (?-i:-p){_ARGUMENT}", ("mysql",)),
    Shape(
        "Azure CLI or sshpass",
        "az login -u u -p «a»",
        rf"\b(?:az login|docker login|sshpass)\b[^\n]{{0,500}}? (?-i:-p) {_ARGUMENT}",
        ("login", "sshpass"),
    ),
    Shape(
        "curl",
        "curl -u user:«a» https://host",
        r"(?s)\bcurl\b.{0,500}?\s(?:-u ?|--user[= ])"
        r"(?:\"[^\s:\"]*:(?![$%])([^\"]+)\"|'[^\s:']*:([^']+)'|[^\s:\"']*:(?![$%])([^\s\"']+))",
        ("curl",),
    ),
    Shape(
        "PowerShell",
        "Invoke-Sqlcmd -Password «a»",
        rf"(?:(?<= )-(?-i:(?=[A-Z])){_NAME}|ConvertTo-SecureString(?: -String)?) (?!\(){_ARGUMENT}",
        (*NAMES, "securestring"),
    ),
    Shape(
        "URL token",
        "https://«0a1b2c3d4e5f6a7b8c9d»@host",
        r"https?://(?=[a-z]*+\d++[a-z]++\d)([a-z0-9]{20,512})@",
        ("@",),
    ),
    Shape(
        "generated value",
        "X-Auth-Key: «0a1b2c3d4e5f6a7b8c9d»",
        r"(?<![\w.-])(?P<doubtful>[\w.-]{3,60}+)\\?[\"']? ?[=:] ?\\?[\"']?"
        r"([\w+/~.-]{14,512}+={0,2})(?![(\[@:])",
        (*NAMES, "pat", "auth"),
    ),
    _token(
        "GitHub",
        "ghp_" + "a1" * 18,
        r"gh[opusr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
        "ghp_ gho_ ghu_ ghs_ ghr_ _pat_",
    ),
    _token("GitLab", "glpat-" + "a1" * 10, r"glpat-[\w-]{20,}(?:\.[a-z0-9]{9})?", "glpat-"),
    _token("Databricks", "dapi" + "a1" * 16, r"dapi[a-f0-9]{32}(?:-\d)?", "dapi"),
    _token("Entra client secret", "abc8Q~" + "a1" * 17, r"[\w~.]{3}\dQ~[\w~.-]{31,34}", "q~"),
    _token("Azure storage key", "aB1" * 28 + "cD==", r"(?<![+/])[A-Za-z0-9+/]{86}==", "=="),
    _token("Google API key", "AIza" + "a1" * 17 + "b", r"AIza[\w-]{35}", "aiza"),
    _token("Slack token", "xoxb-" + "1" * 12 + "-a1" * 8, r"xox[abeprs]-\d[\w-]{20,}", "xox"),
    _token(
        "Stripe",
        "sk_live_" + "a1" * 12,
        r"[rs]k_(?:live|test|prod)_[A-Za-z0-9]{22,}",
        "k_live_ k_test_ k_prod_",
    ),
    _token(
        "Shopify", "shpat_" + "a1" * 16, r"shp(?:at|ca|pa|ss)_[a-f0-9]{32}", "shpat_ shpca_ shppa_ shpss_"
    ),
    _token("SendGrid", "SG." + "a1" * 11 + "." + "b" * 43, r"SG\.[\w-]{22}\.[\w-]{43}", "sg."),
    _token("Atlassian", "ATATT3" + "a1" * 93, r"ATATT3[\w=-]{100,}", "atatt3"),
    _token("OpenAI or Anthropic", "sk-proj-" + "a1" * 30, r"sk-(?:proj|svcacct|ant)-[\w-]{40,}", "sk-"),
    _token(
        "JSON web token",
        "eyJ" + "a1" * 9 + ".eyJ" + "a1" * 9 + ".a1",
        r"eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]+",
        "eyj",
    ),
)
