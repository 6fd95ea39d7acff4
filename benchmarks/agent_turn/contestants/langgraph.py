from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from benchmarks.agent_turn.scenario import API_KEY, INSTRUCTIONS, MODEL, TOOLS, Case, Contestant


class Entry(Contestant):
    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        model = ChatOpenAI(model=MODEL, base_url=base_url, api_key=API_KEY)
        self.graph = create_agent(model, tools=TOOLS, system_prompt=INSTRUCTIONS)

    async def take_turn(self, case: Case) -> None:
        question = {"messages": [{"role": "user", "content": case.message}]}
        async for chunk, metadata in self.graph.astream(question, stream_mode="messages"):
            if metadata["langgraph_node"] == "model":
                self.deltas.append(chunk.content)
