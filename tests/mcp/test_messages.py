"""What `lagmap mcp` does with bytes that the official client would not send."""
import json
import subprocess

from support.case import LAGMAP, Case
from support.findings import MAIN, App

VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"


def request(number, method, meta=META, **params):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params | {"_meta": meta},
                       "id": number})


def query(number, sql):
    return request(number, "tools/call", name="query", arguments={"trace": "trace", "sql": sql})


class Messages(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", App().slice(10, 100, MAIN, "feed_load"))

    def exchange(self, *lines, end="\n"):
        done = self.lagmap("mcp", stdin=end.join(lines).encode(errors="surrogateescape"))
        self.assertEqual(done.stderr, "")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def test_each_malformed_message_gets_its_error_and_the_next_is_read(self):
        deep = '{"id":5,"method":"ping","params":' + "[" * 5000 + "]" * 5000 + "}"
        cases = [
            ("{", None, -32700), ("\udcff\0", None, -32700), ("7", None, -32600),
            ("[]", None, -32600), ("{}", None, -32600), (deep, 5, -32700),
            ("x" * 2**21, None, -32600), (query("long", " " * 2**21), "long", -32600),
            (request(None, "ping"), None, -32600), (request(1.5, "ping"), None, -32600),
            ('{"id":1,"method":"ping"}', 1, -32600),
            ('{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', 1, -32600),
            (request(2, "é" * 999), 2, -32601),
            (request(3, "tools/list", {}), 3, -32602),
            (request(3, "tools/list", {VERSION: "2026-07-28"}), 3, -32602),
            (request(4, "tools/call"), 4, -32602),
            (request(4, "tools/call", name="why", arguments=[]), 4, -32602),
        ]
        *replies, last = self.exchange(*(line for line, _, _ in cases), request(9, "ping"))
        self.assertEqual([(reply.get("id"), reply["error"]["code"]) for reply in replies],
                         [(number, code) for _, number, code in cases])
        self.assertEqual((last["id"], last["result"]["resultType"]), (9, "complete"))

    def test_notifications_replies_and_empty_lines_get_none(self):
        replies = self.exchange('{"jsonrpc":"2.0","method":"anything"}', "", "  ",
                                '{"jsonrpc":"2.0","method":"notifications/cancelled"}',
                                '{"jsonrpc":"2.0","id":1,"result":{}}', request(2, "ping"),
                                end="\r\n")
        self.assertEqual([reply["id"] for reply in replies], [2])

    def test_revisions_are_agreed_on(self):
        refused, found, old, unknown = self.exchange(
            request(1, "tools/list", META | {VERSION: "2030-01-01"}),
            request(2, "server/discover"),
            request(3, "initialize", {}, protocolVersion="2025-06-18"),
            request(4, "initialize", {}, protocolVersion="2030-01-01"))
        self.assertEqual(refused["error"]["code"], -32022)
        self.assertEqual(refused["error"]["data"],
                         {"requested": "2030-01-01",
                          "supported": found["result"]["supportedVersions"]})
        self.assertEqual([reply["result"]["protocolVersion"] for reply in (old, unknown)],
                         ["2025-06-18", "2025-11-25"])

    def test_a_cancelled_call_gets_no_answer_whether_at_work_or_waiting(self):
        def cancel(number):
            return json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled",
                               "params": {"requestId": number}})

        replies = self.exchange(query(1, ENDLESS), query(2, "SELECT 2"), query("2", "SELECT 3"),
                                request(4, "ping"), cancel(2), cancel(1))
        self.assertEqual([reply["id"] for reply in replies], [4, "2"])

    def test_calls_are_answered_after_the_input_ends_but_no_query_keeps_the_server(self):
        *replies, last = self.exchange(*(query(i, f"SELECT {i} AS n") for i in range(1100)),
                                       query("endless", ENDLESS))
        self.assertEqual([json.loads(reply["result"]["content"][0]["text"]) for reply in replies],
                         [{"rows": [{"n": i}]} for i in range(1100)])
        self.assertIn("cancelled", last["result"]["content"][0]["text"])

    def test_progress_is_told_only_to_a_call_that_asks(self):
        self.write("a.c", "")
        first, told, second = self.exchange(
            request(1, "tools/call", name="domains"),
            request(2, "tools/call", META | {"progressToken": "p"}, name="domains"))
        self.assertEqual((first["id"], told["params"]["progressToken"], second["id"]), (1, "p", 2))
        self.assertRegex(told["params"]["message"], r"^indexing, \d+%$")

    def test_roots_must_be_folders_and_everything_is_no_default(self):
        self.assertIn("--root trace: Not a directory",
                      self.lagmap("mcp", "--root", "trace", status=2).stderr)
        done = subprocess.run([LAGMAP, "mcp"], cwd="/", input="", capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("name the project with --root", done.stderr)
