"""OpenID Connect as Okta, Entra and Keycloak each speak it, on loopback. One person is signed in there."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "gee", "dummy-secret"
EMAIL, GROUP = "kim@example.com", "on-call"
_KEY = RSAKey.generate_key(2048, {"kid": "1"})


class IdentityProvider:
    advertised = granted = ("openid", "email", "profile", "groups")

    def __init__(self, **changes):
        self.claims = {}  # Added to the ID token.
        self.verified = True
        self.userinfo_status = 200
        self.subject_in_userinfo = "kim"
        vars(self).update(changes)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Okta(IdentityProvider):
    """Beside an access token, the ID token is thin: `email_verified` is only in userinfo."""

    def id_token(self, scopes):
        return {"email": EMAIL, "groups": [GROUP]}

    def userinfo(self, scopes):
        return {"email": EMAIL, "email_verified": self.verified, "groups": [GROUP]}


class Entra(IdentityProvider):
    """It has no `email_verified` and no scope `groups`. Optional claims go in the ID token alone."""

    advertised = granted = ("openid", "email", "profile", "offline_access")

    def id_token(self, scopes):
        return {"email": EMAIL, "preferred_username": EMAIL}

    def userinfo(self, scopes):
        return {"email": EMAIL}


class Keycloak(IdentityProvider):
    """It advertises all the scopes of the realm, whichever this client has."""

    def id_token(self, scopes):
        groups = {"groups": [GROUP]} if "groups" in scopes else {}
        return {"email": EMAIL, "email_verified": self.verified, **groups}

    userinfo = id_token


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        provider, address = self.server.provider, urlsplit(self.path)
        if address.path == "/.well-known/openid-configuration":
            about = {
                f"{name}_endpoint": f"{provider.url}/{name}"
                for name in ("authorization", "token", "userinfo")
            }
            about |= {"issuer": provider.url, "jwks_uri": f"{provider.url}/keys"}
            self._answer(about | {"scopes_supported": provider.advertised})
        elif address.path == "/keys":
            self._answer({"keys": [_KEY.as_dict(private=False)]})
        elif address.path == "/authorization":
            provider.asked = asked = dict(parse_qsl(address.query))
            reply = {"code": "code-1"}
            if not set(asked["scope"].split()) <= set(provider.granted):
                reply = {"error": "invalid_scope", "error_description": f"Invalid scopes: {asked['scope']}"}
            query = urlencode(reply | {"state": asked["state"]})
            self._answer({}, 302, location=f"{asked['redirect_uri']}?{query}")
        elif self.headers["authorization"] == "Bearer access-1":
            claims = provider.userinfo(provider.asked["scope"].split())
            self._answer({"sub": provider.subject_in_userinfo, **claims}, provider.userinfo_status)
        else:
            self._answer({}, 401)

    def do_POST(self):
        provider = self.server.provider
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        login = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if self.headers["authorization"] != f"Basic {login}":
            self._answer({"error": "invalid_client"}, 401)
        elif challenge.decode().rstrip("=") != provider.asked["code_challenge"]:
            self._answer({"error": "invalid_grant"}, 400)
        else:
            now = int(time.time())
            claims = {"iss": provider.url, "aud": CLIENT_ID, "sub": "kim", "iat": now, "exp": now + 3600}
            claims |= {"nonce": provider.asked["nonce"], **provider.id_token(provider.asked["scope"].split())}
            signed = jwt.encode({"alg": "RS256", "kid": "1"}, claims | provider.claims, _KEY)
            self._answer({"access_token": "access-1", "token_type": "Bearer", "id_token": signed})
