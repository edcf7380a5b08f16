"""Cookie files, .netrc and header files: where their secrets go, and where they do not."""

import ssl

import pytest
import trustme
from test_interface import visiting

from tamis import TamisError, UsageError
from tamis.text.sign_out import is_sign_out_address

from web import Reply, page, prose

HOME = "http://www.a.test/"
JAR = (
    "\ufeff# Netscape HTTP Cookie File\r\n\r\n"
    "#HttpOnly_.a.test\tTRUE\t/\tFALSE\t4102444800.5\tsession\tSECRET\r\n"
    "www.a.test\tFALSE\t/\tTRUE\t0\tsafe\tTLS-ONLY\r\n"
    "www.a.test\tFALSE\t/\tFALSE\t1000\told\tEXPIRED\r\n"
    "www.a.test\tFALSE\t/elsewhere\tFALSE\t0\tnarrow\r\n"
    "bank.test\tFALSE\t/\tFALSE\t0\taccount\tBANK\r\n"
)


@pytest.fixture
def jar(tmp_path):
    (path := tmp_path / "cookies.txt").write_bytes(JAR.encode())
    return path


def linking(*links):
    return lambda asked: page(asked.url, *links, text=prose(asked.url))


def told(web, header):
    return {(a.url.split("/")[2], a.headers[header]) for a in web.log if header in a.headers}


def test_cookies_go_to_the_seeds_site_alone_and_are_not_saved(serve, collection, jar):
    others = ["http://docs.a.test/", "http://www.a.test:81/", "http://bank.test/"]
    web = serve(
        {"*": linking(*others, "/index.php?title=Special:UserLogout", ("/x", "Log out (Al)"))}
    )
    report = collection.crawl(HOME, cookies=jar, scope="web", **web.quickly)
    assert {"www.a.test:81", "bank.test"} <= {a.url.split("/")[2] for a in web.asked}
    assert told(web, "cookie") == {(f"{n}.a.test", "session=SECRET") for n in ("www", "docs")}
    assert {a.path for a in web.asked if "cookie" in a.headers} == {"/"}
    assert report.skipped["would sign out"]
    files = (path for path in collection.folder.rglob("*") if path.is_file())
    assert not any(b"SECRET" in path.read_bytes() for path in files)
    with pytest.raises(UsageError, match="--cookies"):
        collection.refresh(**web.quickly)


def test_a_secure_cookie_goes_over_tls(serve, collection, jar, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    web = serve({"*": linking()}, tls=tls)
    jar.write_text("127.0.0.1\tFALSE\t/\tTRUE\t0\t__Host-id\tSECRET")
    collection.crawl(f"127.0.0.1:{web.port}", cookies=jar, delay=0)
    assert [asked.headers["cookie"] for asked in web.asked] == ["__Host-id=SECRET"]


def test_a_site_can_renew_its_cookie(serve, collection, jar):
    renewal = {"Set-Cookie": "session=NEW; Domain=a.test; Path=/"}
    web = serve({"/": Reply(page("Home", "/next"), headers=renewal), "/next": page("Next")})
    collection.crawl(HOME, cookies=jar, **web.quickly)
    assert [a.headers["cookie"] for a in web.asked] == ["session=SECRET", "session=NEW"]


def test_a_login_that_is_renewed_stays_with_one_worker(serve, collection, jar):
    def member(asked):
        if asked.path == "/":
            home = page("Home", *(f"/{n}" for n in range(150)))
            return Reply(home, headers={"Set-Cookie": "session=NEW; Domain=a.test; Path=/"})
        return page(asked.path, text=prose(asked.path, 2000))

    web = serve({"*": member})
    report = collection.crawl(HOME, cookies=jar, workers=2, per_site=32, **web.quickly)
    assert {asked.headers["cookie"] for asked in web.asked[1:]} == {"session=NEW"}
    assert max(worker["pages"] for worker in report.workers) == 151


def test_a_login_never_goes_in_clear_to_a_seed_with_no_scheme(serve, collection, jar):
    web = serve({"*": linking()})
    jar.write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tSECRET")
    with pytest.raises(TamisError, match="give it as http://"):
        collection.crawl(f"127.0.0.1:{web.port}", cookies=jar, delay=0)
    collection.crawl(f"127.0.0.1:{web.port}", change=True, delay=0)
    collection.refresh(cookies=jar, delay=0)
    assert web.asked
    assert not told(web, "cookie")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[{"name": "session", "value": "SECRET"}]', "line 1 is JSON"),
        ("# A comment\nsession=SECRET", "line 2 is not seven fields"),
        ("", "has no cookie"),
        ("a.test\tTRUE\t/\tFALSE\t1000\tsession\tSECRET", "only expired cookies"),
        ("b.test\tTRUE\t/\tFALSE\t0\tsession\tSECRET", "no cookie for a.test"),
    ],
)
def test_a_useless_cookie_file_is_refused_and_not_quoted(serve, collection, jar, text, error):
    web = serve({})
    jar.write_text(text)
    with pytest.raises(UsageError, match=error) as refusal:
        collection.crawl(HOME, cookies=jar, **web.quickly)
    assert "SECRET" not in str(refusal.value)
    assert not web.log


def test_a_netrc_signs_in_to_the_seeds_host_alone(serve, collection, tmp_path, monkeypatch):
    (path := tmp_path / "netrc").write_text(
        "machine www.a.test login al password x\nmachine b.test login bo password y\n"
        "default login any password z\n"
    )
    monkeypatch.setenv("NETRC", str(path))
    web = serve({"*": linking("http://b.test/", "http://docs.a.test/")})
    assert collection.crawl(HOME, netrc=True, scope="web", **web.quickly).kept == 3
    assert told(web, "authorization") == {("www.a.test", "Basic YWw6eA==")}
    path.write_text("machine www.a.test login al SECRET")
    with pytest.raises(UsageError, match=r"no \.netrc file, near line 1\.$"):
        collection.refresh(netrc=True, **web.quickly)


def test_headers_come_from_a_pipe_or_a_dict(serve, collection, tamis):
    web = serve({"*": linking()})
    tamis("crawl", web.url, "--header", "@/dev/stdin", "--delay", 0, input="# Keys\r\nX-Key: 1\r\n")
    collection.refresh(header={"X-Key": "2"}, delay=0)
    assert [asked.headers["x-key"] for asked in web.asked] == ["1", "2"]


def test_no_web_request_can_name_code_or_a_file_of_secrets(serve, collection, tmp_path):
    web = serve({"*": linking()})
    (path := tmp_path / "file").write_text("X-Key: SECRET")
    named = {"plugin": str(path), "cookies": str(path), "netrc": True, "header": [f" @{path}"]}
    with visiting(collection) as client:
        for name, value in named.items():
            reply = client.post("/api/crawl", json={"urls": [web.url], name: value})
            assert reply.status_code == 400, name
        assert (
            "@FILE needs"
            in client.post("/crawl", data={"urls": web.url, "header": f"@{path}"}).text
        )
    assert not web.log


def test_a_login_in_a_header_is_not_signed_out_either(serve, collection):
    web = serve({"*": linking("/a", "/logout")})
    report = collection.crawl(HOME, header="Cookie: session=SECRET", **web.quickly)
    assert {a.path for a in web.asked} >= {"/", "/a"}
    assert "/logout" not in {a.path for a in web.asked}
    assert report.skipped["would sign out"] == 1


def test_an_address_signs_out_only_if_a_whole_part_says_so():
    harmful = "logout wp-login.php?action=logout users/sign_out doLogOut.do fr/d%C3%A9connexion"
    harmless = "docs/how-to-log-out blog/outdoors catalog-outlet api/logout-handler.html"
    found = [p for p in f"{harmful} {harmless}".split() if is_sign_out_address(f"{HOME}{p}")]
    assert found == harmful.split()
