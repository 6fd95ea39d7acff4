"""A scripted model that takes a trip through the agents, going only by what is in each request."""

import re

from tests.support.scripted_model import call, reply


def travel_brain(request):
    said = request.last.rpartition("[Latest]")[2]
    if "Outcome:" in said:
        return reply(f"**{request.agent}：**", 0.15, re.search(r"Outcome: (.*?)\]", said, re.DOTALL)[1])
    if request.agent == "master":
        specialist = "plan_agent" if "itinerary_planning" in said else "manage_agent"
        return reply("好的，", 0.15, "我来办理。", call(specialist, message=said))
    if request.agent == "manage":
        start, end = re.search(r"start ([\d-]+); return ([\d-]+)", said).groups()
        trip = {"origin": "Shanghai", "destination": "北京市", "start_date": start, "end_date": end}
        return reply("请核对。", call("propose_order", **trip, purpose="拜访客户"))
    return planning_brain(request)


def planning_brain(request):
    """It does what each result tells it to, and its reviewer finds nothing."""
    if request.agent == "review":
        return reply('{"findings": []}')
    assert request.agent == "plan"
    if request["messages"][-1]["role"] == "user":
        return reply(call("make_plan"))
    if "call rank_plans" in request.last:
        return reply(call("rank_plans"))
    return reply("推荐方案1。")
