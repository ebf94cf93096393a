"""A headless browser with the network off, driven through playwright-core."""
import json
import subprocess
from pathlib import Path
from typing import Any

DRIVER = Path(__file__).resolve().with_suffix(".js")
CHROMIUM = "/usr/bin/chromium"
FIREFOX = "/usr/bin/firefox-esr"
NEEDS = ("node", CHROMIUM, DRIVER.parents[2] / "node_modules/playwright-core")
LAPTOP = {"width": 1366, "height": 768}


class Browser:
    def __init__(self, program: str = CHROMIUM) -> None:
        self.driver = subprocess.Popen(["node", DRIVER, program], stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, encoding="utf-8")

    def close(self) -> None:
        self.driver.communicate()

    def request(self, *words: Any) -> Any:
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps(words), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline() or '{"error": "the browser has gone"}')
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def open(self, page: Path, fragment: str = "", setup: str = "", **options: Any) -> None:
        """`setup` runs before the page's script. The options are those of Playwright's newPage."""
        self.request("open", page.resolve().as_uri() + fragment, {"viewport": LAPTOP} | options,
                     setup)

    def call(self, method: str, *arguments: Any) -> Any:
        """Any method of Playwright's page, such as "click" or "mouse.move"."""
        return self.request("call", method, *arguments)

    def take_faults(self) -> Any:
        return self.request("takeFaults")
