"""Real Kafka that refuses topic settings as managed services do, and takes OAuth tokens."""

import base64
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, unquote_plus

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from sentiment_streams.kafka.local_login import LOGIN_VARIABLE, USER
from sentiment_streams.local_broker import broker as launcher
from sentiment_streams.local_broker.jars import java_command
from tests.support.kafka import TOKEN, Kafka
from tests.support.processes import free_port

SECRET = "a secret: with+signs%"
AUDIENCE = "kafka"
OAUTH = "org.apache.kafka.common.security.oauthbearer"


class OAuthServer(ThreadingHTTPServer):
    """Grants signed tokens to the client `app`, for the audience that the scope names."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _TokenEndpoint)
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.key = rsa.generate_private_key(65537, 2048)
        self.lifetime_seconds = 600
        self.is_down = False
        self.requests = 0

    def sign(self, audience=AUDIENCE):
        now = int(time.time())
        claims = {"sub": "app", "aud": audience, "iat": now, "exp": now + self.lifetime_seconds}
        return jwt.encode(claims, self.key, "RS256", {"kid": "only"})

    def public_keys(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return {"keys": [{**key, "kid": "only", "alg": "RS256"}]}


class _TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests += 1
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if server.is_down:
            status, body = 503, {}
        elif [*map(unquote_plus, login.split(":"))] != ["app", SECRET]:
            status, body = 401, {"error": "invalid_client"}
        else:
            assert form["grant_type"] == ["client_credentials"]
            token = server.sign(form.get("scope", [AUDIENCE])[0])
            status, body = 200, {"access_token": token, "expires_in": server.lifetime_seconds}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def start_oauth_server():
    with OAuthServer() as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class ManagedCluster:
    def __init__(self, folder, oauth):
        self.oauth = oauth
        self.ports = {name: free_port() for name in ("CLIENT", "CONTROLLER", "OAUTH", "BRIEF")}
        self.keys = folder / "keys.json"
        self.keys.write_text(json.dumps(oauth.public_keys()))
        self.broker = launcher.LocalBroker(
            folder, self.ports["CLIENT"], TOKEN, properties=self._properties()
        )

    def like(self, service):
        """Fresh topics under the rules of `few`, `floors` or `bounded`. See ManagedPolicy.java."""
        kafka = Kafka([self.broker])
        kafka.prefix = f"{service}-{kafka.prefix}"
        return kafka

    def oauth_login(self):
        return {
            "kafka": f"127.0.0.1:{self.ports['OAUTH']}",
            "kafka_security_protocol": "SASL_PLAINTEXT",
            "kafka_oauth_token_url": self.oauth.url,
            "kafka_oauth_client_id": "app",
            "kafka_oauth_client_secret": SECRET,
        }

    def brief_login(self):
        """A password, on a listener that wants a new login every three seconds."""
        return {
            "kafka": f"127.0.0.1:{self.ports['BRIEF']}",
            "kafka_security_protocol": "SASL_PLAINTEXT",
            "kafka_username": USER,
            "kafka_password": TOKEN,
        }

    def _properties(self):
        listener = "listener.name.oauth"
        return {
            "listeners": ",".join(f"{n}://127.0.0.1:{port}" for n, port in self.ports.items()),
            "listener.security.protocol.map": ",".join(f"{n}:SASL_PLAINTEXT" for n in self.ports),
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "create.topic.policy.class.name": "ManagedPolicy",
            "alter.config.policy.class.name": "ManagedPolicy",
            "log.retention.check.interval.ms": 120_000,
            f"{listener}.sasl.enabled.mechanisms": "OAUTHBEARER",
            f"{listener}.oauthbearer.sasl.jaas.config": f"{OAUTH}.OAuthBearerLoginModule required;",
            f"{listener}.oauthbearer.sasl.server.callback.handler.class": (
                f"{OAUTH}.OAuthBearerValidatorCallbackHandler"
            ),
            f"{listener}.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "listener.name.brief.plain.sasl.jaas.config": f"${{env:{LOGIN_VARIABLE}}}",
            "listener.name.brief.plain.connections.max.reauth.ms": 3000,
            "sasl.oauthbearer.jwks.endpoint.url": self.keys.as_uri(),
            "sasl.oauthbearer.expected.audience": AUDIENCE,
            "sasl.oauthbearer.clock.skew.seconds": 0,
        }


@contextmanager
def start_managed_cluster(folder):
    javac = shutil.which("javac") or pytest.skip("Needs javac: run scripts/install/deploy-tools")
    java, _, jars = java_command()
    policy = Path(__file__).with_name("java") / "ManagedPolicy.java"
    subprocess.run([javac, "-proc:none", "-cp", jars, "-d", folder, policy], check=True)
    with start_oauth_server() as oauth:
        cluster = ManagedCluster(folder, oauth)
        command = (java, "-cp", f"{jars}{os.pathsep}{folder}")
        options = [
            f"{option},{cluster.keys.as_uri()}" if "allowed.urls" in option else option
            for option in launcher._JAVA_OPTIONS
        ]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(launcher, "java_command", lambda: command)
            patch.setattr(launcher, "_JAVA_OPTIONS", options)
            cluster.broker.start()
        try:
            yield cluster
        finally:
            cluster.broker.kill()
