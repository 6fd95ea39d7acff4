import os
import shutil
from pathlib import Path

NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"]
ON_A_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_chromium(playwright):
    places = [os.environ.get("GOGO_CHROMIUM"), *map(shutil.which, NAMES), ON_A_MAC, playwright.chromium.executable_path]
    return next((place for place in places if place and Path(place).is_file()), None)
