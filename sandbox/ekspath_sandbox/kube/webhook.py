"""The API server's authentication and authorisation webhook.

kube-apiserver remembers a token's user for ten seconds, which no flag turns off. So every request is also put to this
authoriser, ahead of RBAC, and it asks afresh who the principal is: a grant or a revocation counts at once.
"""

import json
import threading
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ekspath_sandbox.documents import Json
from ekspath_sandbox.kube import aws_auth, tokens
from ekspath_sandbox.kube.access import MASTERS, Access, Principal, User
from ekspath_sandbox.kube.client import Client

# The API server asks no authoriser about system:masters, so its members appear under this name instead.
MASTERS_STAND_IN = "sandbox:masters"
_PRINCIPAL = "sandbox/principal"
_READ = ["get", "list", "watch"]
_POLICY_RULES: dict[str, list[Json]] = {
    "AmazonEKSAdminViewPolicy": [{"apiGroups": ["*"], "resources": ["*"], "verbs": _READ}],
    "AmazonEKSSecretReaderPolicy": [{"apiGroups": [""], "resources": ["secrets"], "verbs": _READ}],
    "AmazonEKSHybridPolicy": [{"apiGroups": ["*"], "resources": ["nodes"], "verbs": ["list"]}],
}
# AWS models these policies on the user-facing roles of Kubernetes.
_POLICY_ROLES = {"AmazonEKSAdminPolicy": "admin", "AmazonEKSEditPolicy": "edit", "AmazonEKSViewPolicy": "view"}


class Webhook:
    def __init__(self, access: Access, client: Client) -> None:
        self.roles: dict[str, list[Json]] = {}
        self._access, self._client = access, client
        reviewers = {"TokenReview": self._authenticate, "SubjectAccessReview": self._authorise}

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                body = json.dumps(review | {"status": reviewers[review["kind"]](review["spec"])}).encode()
                self.send_response_only(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        class Listener(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Listener(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.2], daemon=True).start()

    def kubeconfig(self) -> Json:
        return {
            "clusters": [{"name": "eks", "cluster": {"server": f"http://127.0.0.1:{self._server.server_port}"}}],
            "contexts": [{"name": "eks", "context": {"cluster": "eks"}}],
            "current-context": "eks",
        }

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _admit(self, principal: Principal) -> User | None:
        mappings = aws_auth.read(self._client) if self._access.uses_aws_auth else aws_auth.AwsAuth()
        return self._access.admit(principal, mappings)

    def _authenticate(self, spec: Json) -> Json:
        principal = tokens.principal_of(spec["token"], self._access.cluster_name)
        user = self._admit(principal) if principal else None
        if not principal or not user:
            return {"authenticated": False}
        return {
            "authenticated": True,
            "user": {
                "username": user.name,
                "uid": f"aws-iam-authenticator:{principal.account}:{principal.unique_id}",
                "groups": [MASTERS_STAND_IN if group == MASTERS else group for group in user.groups],
                "extra": {"arn": [principal.arn], _PRINCIPAL: [json.dumps(asdict(principal))]},
            },
        }

    def _authorise(self, spec: Json) -> Json:
        if _PRINCIPAL not in spec.get("extra", {}):
            return {"allowed": False}
        user = self._admit(Principal(**json.loads(spec["extra"][_PRINCIPAL][0])))
        if user and (MASTERS in user.groups or self._allows(user, spec.get("resourceAttributes", {}))):
            return {"allowed": True}
        if user and user.name == spec["user"] and set(spec["groups"]) <= {*user.groups, "system:authenticated"}:
            return {"allowed": False}
        return {"allowed": False, "denied": True, "reason": "this principal's access was revoked"}

    def _allows(self, user: User, request: Json) -> bool:
        policies = user.policies_in(request.get("namespace", ""))
        if "AmazonEKSClusterAdminPolicy" in policies:
            return True
        wanted = {
            "apiGroups": request.get("group", ""),
            "resources": "/".join(filter(None, (request.get("resource"), request.get("subresource")))),
            "verbs": request.get("verb"),
        }
        return any(
            all({"*", value} & set(rule[key]) for key, value in wanted.items())
            for policy in policies
            for rule in (
                self.roles[_POLICY_ROLES[policy]] if policy in _POLICY_ROLES else _POLICY_RULES.get(policy, [])
            )
        )
