"""A server on loopback that stands in for the hub and for every other host."""

import hashlib
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MAIN = "a" * 40


class Host(ThreadingHTTPServer):
    """Serves `files` by path, and `repos` (name to file name to content) as the hub does.

    A test may replace `answer`, which gives (status, headers, body), or None to hang up.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.files = {}
        self.repos = {}
        self.gated = set()
        self.serves_ranges = True
        self.bytes_served = 0
        # The same in every repo.
        self.commits = {"main": MAIN}

    def answer(self, path):
        if path in self.files:
            return (200, {}, self.files[path]) if self.files[path] else (503, {}, b"")
        path = path.partition("?")[0]
        repo = next((repo for repo in self.repos if f"/{repo}/" in f"{path}/"), None)
        if repo is None:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        action, revision, *name = (path.partition(repo)[2] or "/revision/main").split("/")[1:]
        commit = revision if revision in self.commits.values() else self.commits.get(revision)
        if commit is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        files = self.repos[repo]
        if action == "revision":
            siblings = [{"rfilename": name} for name in files]
            return 200, {}, json.dumps({"id": repo, "sha": commit, "siblings": siblings}).encode()
        if action == "tree":
            tree = [
                {"type": "file", "path": name, "size": len(body), "oid": _etag(body)}
                for name, body in files.items()
            ]
            return 200, {}, json.dumps(tree).encode()
        if repo in self.gated:
            return 403, {"X-Error-Code": "GatedRepo"}, b""
        if "/".join(name) not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        body = files["/".join(name)]
        return 200, {"X-Repo-Commit": commit, "ETag": _etag(body)}, body


def _etag(body):
    return hashlib.sha1(body).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers.get("Authorization")))
        answer = self.server.answer(self.path)
        if answer is None:
            self.close_connection = True
            return
        status, headers, body = answer
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted and status == 200 and self.server.serves_ranges:
            body = body[int(wanted[1]) : int(wanted[2]) + 1]
            status = 206 if body else 416
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.server.bytes_served += len(body)
            # A client may hang up once it has enough.
            with suppress(ConnectionError):
                self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass
