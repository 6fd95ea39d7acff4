"""Install each framework in a virtual environment of its own."""

import subprocess
import sys
from pathlib import Path

# Much of a framework's time is spent in these, so all have the same.
SHARED = ["openai==3.76.1", "pydantic==2.14.4", "httpx2==2.18.2"]
PEERS = {
    "openai_agents": ["openai-agents==0.28.0"],
    "pydantic_ai": ["pydantic-ai-slim[openai]==2.82.0"],
    "langgraph": ["langgraph==1.3.6", "langchain==1.7.1", "langchain-core==1.9.6", "langchain-openai==1.8.11"],
    "agentscope": ["agentscope==2.0.11"],
}


def peer_python(name: str, folder: Path) -> Path:
    environment, pins = folder / name, [*PEERS[name], *SHARED]
    python, stamp = environment / "bin/python", environment / "installed.txt"
    if not (python.exists() and stamp.exists() and stamp.read_text().split() == pins):
        print(f"Installing {' '.join(PEERS[name])} in {environment}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *pins], check=True)
        stamp.write_text("\n".join(pins))
    return python
