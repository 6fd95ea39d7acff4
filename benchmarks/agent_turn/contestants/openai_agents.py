from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from openai.types.responses import ResponseTextDeltaEvent

from benchmarks.agent_turn.scenario import API_KEY, INSTRUCTIONS, MODEL, TOOLS, Case, Contestant


class Entry(Contestant):
    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        set_tracing_disabled(True)
        model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=base_url, api_key=API_KEY))
        tools = [function_tool(function) for function in TOOLS]
        self.agent = Agent(name="assistant", instructions=INSTRUCTIONS, model=model, tools=tools)

    async def take_turn(self, case: Case) -> None:
        async for event in Runner.run_streamed(self.agent, case.message).stream_events():
            if event.type == "raw_response_event" and isinstance(event.data, ResponseTextDeltaEvent):
                self.deltas.append(event.data.delta)
