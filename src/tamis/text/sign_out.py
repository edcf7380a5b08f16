"""Knowing a link that ends a login. A site cannot be asked, since one request does the harm."""

import re
from urllib.parse import unquote

_VERBS = """
    logout logoff signout signoff loggedout endsession killsession abmelden abmeldung ausloggen
    d[eé]connexion (?:se|me)?d[eé]connecter cerrar(?:la)?sesi[oó]n desconectar(?:se)? uitloggen
    afmelden loggaut loggut logud wyloguj(?:się|sie)? odhl[aá]sit(?:se)? kijelentkez[eé]s
    disconnetti(?:ti)? terminarsess[aã]o kirjauduulos çıkışyap oturumukapat đăngxuất выйти
    вийти αποσύνδεση تسجيلالخروج تسجيلخروج התנתק(?:ות)?
    ログアウト サインアウト 로그아웃 退出登录 注销 登出
""".split()
# In an address these are as often something else.
_ANCHORS_ONLY = "logmeout salir sair esci выход çıkış خروج 退出 keluar".split()
_AROUND = "(?:do|users?|accounts?|members?|customer|sessions?|auth|sso|saml|ajax|wp|all|now|page)*"
_SEGMENT = re.compile(f"{_AROUND}(?:{'|'.join(_VERBS)}){_AROUND}")
_ANCHOR = re.compile("|".join(_VERBS + _ANCHORS_ONLY))
_SEPARATORS = re.compile(r"[/?&=;:.#]")
_NOT_LETTERS = re.compile(r"[\W_\d]+")


def is_sign_out_address(url: str) -> bool:
    """A whole part of it must say so: /logout.php and ?action=logout, but not /how-to-log-out."""
    parts = _SEPARATORS.split(unquote(url.split("/", 3)[-1]).lower())
    return any(_SEGMENT.fullmatch(_NOT_LETTERS.sub("", part)) for part in parts)


def is_sign_out_anchor(anchor: str) -> bool:
    """The user's name may follow in brackets."""
    words = re.split(r"(?<=\w)\s*[(\[]", anchor.lower(), maxsplit=1)[0]
    return bool(_ANCHOR.fullmatch(_NOT_LETTERS.sub("", words)))
