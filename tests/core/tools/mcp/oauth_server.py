"""An MCP server that wants an OAuth sign-in, and its authorisation server, faked on loopback."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class OAuthServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"url": f"{self.root}/mcp"}
        self.access_token = self.refresh_token = None
        self.paths, self.grants = [], []
        self.user_consents = True
        self._challenges = {}
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, target, headers, body):
        """The status, the JSON and the headers of the answer to a request."""
        address = urlsplit(target)
        self.paths.append(address.path)
        match address.path:
            case "/mcp":
                return self._mcp(headers["Authorization"], json.loads(body or "{}"))
            case "/resource":
                return 200, {"resource": self.settings["url"], "authorization_servers": [self.root]}, {}
            case "/.well-known/oauth-authorization-server":
                endpoints = {"authorization": "authorize", "token": "token", "registration": "register"}
                facts = {f"{kind}_endpoint": f"{self.root}/{path}" for kind, path in endpoints.items()}
                return 200, {"issuer": self.root, "code_challenge_methods_supported": ["S256"], **facts}, {}
            case "/register":
                return 201, json.loads(body) | {"client_id": "client", "token_endpoint_auth_method": "none"}, {}
            case "/authorize":
                return self._authorize(dict(parse_qsl(address.query)))
            case "/token":
                return self._token(dict(parse_qsl(body)))
        return 404, {}, {}

    def _authorize(self, query):
        self._challenges[code := secrets.token_hex(8)] = query["code_challenge"]
        outcome = {"code": code} if self.user_consents else {"error": "access_denied"}
        return 302, {}, {"Location": f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}"}

    def _token(self, form):
        if form["grant_type"] == "refresh_token":
            is_valid = form["refresh_token"] == self.refresh_token
        else:
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            is_valid = self._challenges.pop(form["code"], None) == proof.decode().rstrip("=")
        if not is_valid:
            return 400, {"error": "invalid_grant"}, {}
        self.grants.append(form["grant_type"])
        self.access_token, self.refresh_token = secrets.token_hex(12), secrets.token_hex(12)
        return 200, {"access_token": self.access_token, "refresh_token": self.refresh_token, "token_type": "Bearer"}, {}

    def _mcp(self, authorization, message):
        if authorization != f"Bearer {self.access_token}":
            return 401, {}, {"WWW-Authenticate": f'Bearer resource_metadata="{self.root}/resource"'}
        if "id" not in message:
            return 202 if message else 405, {}, {}
        facts = {"capabilities": {"tools": {}}, "serverInfo": {"name": "desk", "version": "1"}}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", **facts},
            "tools/list": {"tools": [{"name": "whoami", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": f"You hold {self.access_token} {self.refresh_token}"}]},
        }.get(message["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        return 200, {"jsonrpc": "2.0", "id": message["id"], **outcome}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        status, value, headers = self.server.answer(self.path, self.headers, body)
        data = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass
