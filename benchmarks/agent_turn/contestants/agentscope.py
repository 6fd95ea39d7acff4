from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.event import EventType
from agentscope.message import UserMsg
from agentscope.model import OpenAIChatModel
from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, Toolkit

from benchmarks.agent_turn.scenario import API_KEY, INSTRUCTIONS, MODEL, TOOLS, Case, Contestant


class Entry(Contestant):
    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        self.model = OpenAIChatModel(OpenAICredential(api_key=API_KEY, base_url=base_url), MODEL, stream=True)
        allowed = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="It only reads.")
        self.toolkit = Toolkit([FunctionTool(function, is_read_only=True, permission=allowed) for function in TOOLS])

    async def prepare(self, case: Case) -> None:
        # An agent holds its conversation.
        self.agent = Agent(name="assistant", system_prompt=INSTRUCTIONS, model=self.model, toolkit=self.toolkit)

    async def take_turn(self, case: Case) -> None:
        async for event in self.agent.reply_stream(UserMsg("user", case.message)):
            if event.type == EventType.TEXT_BLOCK_DELTA:
                self.deltas.append(event.delta)
