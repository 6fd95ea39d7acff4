import asyncio
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from apps.core.doctor import Finding, checkups
from apps.core.downloads import without_credentials
from apps.llm.client import close_clients
from apps.llm.doctor import examine
from apps.llm.embeddings import EmbedderError, embedder
from apps.llm.embeddings.rows import progress
from apps.llm.endpoints import ModelRole


class Command(BaseCommand):
    help = "Try the configured models and outside services, and say what to change."

    def handle(self, *args: Any, **options: Any) -> None:
        self.failures = 0
        if settings.GOGO_LLM:
            asyncio.run(self.examine_models())
        else:
            self.stdout.write("No model is set, so the chat is guided. Set GOGO_LLM_BASE_URL and GOGO_LLM_MODEL.")
        self.examine_embedder()
        for heading, check in checkups().items():
            for count, finding in enumerate(check()):
                if not count:
                    self.stdout.write(heading)
                self.show(finding)
        if self.failures:
            raise CommandError(f"{self.failures} of the checks failed.")

    async def examine_models(self) -> None:
        for role, endpoint in settings.GOGO_LLM.items():
            if role is ModelRole.STABLE and endpoint == settings.GOGO_LLM[ModelRole.STRONG]:
                continue
            address = without_credentials(endpoint.base_url)
            self.stdout.write(f"The {role} model: {endpoint.model} at {address} (profile {endpoint.profile.name})")
            async for finding in examine(
                endpoint, prefix="GOGO_LLM" if role is ModelRole.STRONG else "GOGO_LLM_STABLE"
            ):
                self.show(finding)
            if endpoint.profile.name == "ollama":
                advice = "Ollama drops what does not fit without saying so: set OLLAMA_CONTEXT_LENGTH to at least"
                self.show(Finding("context", "note", f"{advice} {settings.GOGO_LLM_CONTEXT_TOKENS}."))
        await close_clients()

    def examine_embedder(self) -> None:
        self.stdout.write("The embedder")
        try:
            if loaded := embedder.load():
                loaded.embed(["靠窗的座位"])
                done, total = progress(loaded.name)
                self.show(Finding("vectors", "ok", f"{loaded.name}: {done} of {total} rows are embedded with it."))
            else:
                self.show(Finding("vectors", "note", "It is switched off, so notes are recalled by their words."))
        except EmbedderError as error:
            self.show(Finding("vectors", "FAILED", str(error)))

    def show(self, finding: Finding) -> None:
        self.failures += finding.verdict == "FAILED"
        self.stdout.write(f"  {finding.verdict:<7}{finding.check:<13} {finding.advice}".rstrip())
        self.stdout.flush()
