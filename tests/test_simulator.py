"""The simulator drives the product's own scheduler, so it must keep in step with it."""

import subprocess
import sys
from pathlib import Path

from web import page, prose

SCRIPT = Path(__file__).parents[1] / "scripts/simulate_focus.py"


def test_the_simulator_crawls_a_manual_from_disk_and_beats_breadth_first(tmp_path):
    (manual := tmp_path / "usr/share/doc/apache2-doc/manual/en").mkdir(parents=True)
    subjects = {"other": "colours", "auth": "authentication password", "proxy": "proxies proxy"}
    links = [(f"{name}_{n}.html", words) for name, words in subjects.items() for n in range(30)]
    (manual / "index.html").write_text(page("Manual", *links))
    for path, words in links:
        (manual / path).write_text(page(words, text=f"{words} {prose(path)}"))
    run = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, check=True)
    name, _, crawls, plain, harvest, _ = run.stdout.decode().splitlines()[1].split()
    assert (name, crawls, float(plain)) == ("apache", "4", 0) and float(harvest) >= 0.9
