"""`make demo`: start a server on the bundled example, explain one patient, stop it, and draw the page."""

import csv
import subprocess
import sys
from pathlib import Path

import harsanyi

EXAMPLES = Path(__file__).parent

with (EXAMPLES / "diabetes" / "patients.csv").open() as file:
    patient = next(csv.DictReader(file))

command = [sys.executable, "-m", "harsanyi", "serve", str(EXAMPLES), "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().removeprefix("Listening on ").strip()
        if not address:
            sys.exit("The server did not start.")
        with harsanyi.Client(address) as client:
            explanation = client.model("diabetes").explain(patient)
    finally:
        server.terminate()

page = EXAMPLES.parent / "build" / "demo.html"
page.parent.mkdir(exist_ok=True)
explanation.save(page)
print(f"\n{explanation}\n\nOpen {page} to explore it.")
