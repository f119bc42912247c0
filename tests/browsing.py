"""Chromium, driven by Playwright through tests/browser/driver.mjs. The benchmarks use it too."""
import contextlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Iterator

SOURCE = Path(__file__).resolve().parent / "browser"
LAPTOP = (1366, 768)
PHONE = (390, 844)


def install_playwright(folder: Path) -> None:
    lock = "package-lock.json"
    if (folder / "node_modules").is_dir() and \
            (folder / lock).read_bytes() == (SOURCE / lock).read_bytes():
        return
    folder.mkdir(exist_ok=True)
    for name in ("package.json", lock):
        shutil.copy(SOURCE / name, folder)
    subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--cache", "cache"], cwd=folder,
                   check=True, stdout=subprocess.DEVNULL)


class Browser:
    def __init__(self, driver: "subprocess.Popen[str]") -> None:
        self.driver = driver

    def do(self, command: str, *arguments: object) -> Any:
        """One of the driver's commands."""
        assert self.driver.stdin and self.driver.stdout
        print(json.dumps([command, *arguments]), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def open(self, path: Path, page: str = "", size: tuple[int, int] = LAPTOP,
             scheme: str = "light") -> float:
        """Returns the seconds until the page was drawn."""
        address = path.as_uri() + (f"#{page}" if page else "")
        return float(self.do("open", address, *size, scheme)) / 1000


@contextlib.contextmanager
def start_browser(build: Path) -> Iterator[Browser]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Chromium is not on PATH"
    install_playwright(build / "browser")
    with subprocess.Popen(["node", str(SOURCE / "driver.mjs"), str(build / "browser"), chromium],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        yield Browser(driver)
