"""`lagmap mcp`, driven through the official client from npm."""
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from support.case import LAGMAP, ROOT, SANITIZERS

DRIVER = Path(__file__).resolve().with_name("mcp_client.js")
NEEDS = ("node", ROOT / "node_modules/@modelcontextprotocol/client")


class Client:
    def __init__(self, revision: str, folder: Path, *flags: str) -> None:
        self.driver = subprocess.Popen(["node", DRIVER, revision, LAGMAP, "mcp", *flags],
                                       cwd=folder, env=os.environ | SANITIZERS, encoding="utf-8",
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       stderr=subprocess.PIPE)

    def close(self) -> None:
        """A sanitizer's report would be on standard error."""
        errors = self.driver.communicate()[1]
        assert not errors, errors

    def request(self, *words: Any) -> Any:
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps(words), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline() or '{"error": "the client has gone"}')
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        """The answer's JSON object, which has `error` exactly if the call failed."""
        result = self.request("call", tool, arguments)
        (block,) = result["content"]
        answer = json.loads(block["text"])
        assert result["isError"] == ("error" in answer), result
        return answer
