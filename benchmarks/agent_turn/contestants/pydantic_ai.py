from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.agent_turn.scenario import API_KEY, INSTRUCTIONS, MODEL, TOOLS, Case, Contestant


class Entry(Contestant):
    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=base_url, api_key=API_KEY))
        self.agent = Agent(model, instructions=INSTRUCTIONS, tools=TOOLS)

    async def take_turn(self, case: Case) -> None:
        async with self.agent.run_stream(case.message) as result:
            # Its default, which groups chunks by time, costs it a task for each.
            async for delta in result.stream_text(delta=True, debounce_by=None):
                self.deltas.append(delta)
